//! A task with its reward and subject.
//!
//! Invariant: a task is admitted and hashed once, however many sessions it has.

use std::sync::{Arc, OnceLock};

use super::subject::Subject;
use crate::field::Field;
use crate::identity::{Kind, REWARD, SNAPSHOT, TASK};
use crate::json::Json;
use crate::plan::Plan;
use crate::refusal::{AdmissionCode, Refusal};

/// One task, with all that scoring it takes.
#[derive(Debug)]
pub struct Task {
    id: String,
    document: Json,
    reward: Arc<Json>,
    subject: Arc<Subject>,
    plan: OnceLock<Result<Arc<Plan>, Refusal>>,
}

fn require_own_id(kind: Kind, document: &Json, id: &str) -> Result<(), Refusal> {
    let declared = &document[kind.key];
    if declared.is_null() || declared.as_str() == Some(id) {
        return Ok(());
    }
    Err(AdmissionCode::AdmissionId.because(format_args!(
        "`{}` is {declared}, but the document's id is {id}",
        kind.key
    )))
}

fn require_reference(named: &Json, id: &str) -> Result<(), Refusal> {
    match named.as_str() == Some(id) {
        true => Ok(()),
        false => Err(AdmissionCode::AdmissionBinding
            .because(format_args!("the task names {named}, but was given {id}"))),
    }
}

impl Task {
    /// The task goes by the id that it declares, if any. Admission checks it.
    pub(crate) fn new(document: Json, reward: Arc<Json>, subject: Arc<Subject>) -> Self {
        let id = document[TASK.key]
            .as_str()
            .map_or_else(|| TASK.id_of(&document), str::to_owned);
        Self {
            id,
            document,
            reward,
            subject,
            plan: OnceLock::new(),
        }
    }

    /// The task's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The task document.
    pub fn document(&self) -> &Json {
        &self.document
    }

    /// The reward document.
    pub fn reward(&self) -> &Json {
        &self.reward
    }

    /// The snapshot and content.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    pub(crate) fn has_test_plan(&self) -> bool {
        self.document["test_plan"].as_object().is_some()
    }

    pub(crate) fn admit(&self) -> Result<&Arc<Plan>, Refusal> {
        self.plan
            .get_or_init(|| self.read_plan().map(Arc::new))
            .as_ref()
            .map_err(Refusal::clone)
    }

    fn read_plan(&self) -> Result<Plan, Refusal> {
        let task = Field::root("task", &self.document);
        let snapshot_reference = task.at("subject")?.at(SNAPSHOT.key)?;
        let plan = Plan::read(&self.document, &self.reward)?;

        require_own_id(SNAPSHOT, self.subject.snapshot(), self.subject.id())?;
        require_own_id(REWARD, &self.reward, &plan.reward_id)?;
        require_own_id(TASK, &self.document, &TASK.id_of(&self.document))?;
        self.subject.admit()?;
        require_reference(&self.document[REWARD.key], &plan.reward_id)?;
        require_reference(snapshot_reference.value, self.subject.id())?;
        Ok(plan)
    }
}
