//! The tasks that one kernel serves.
//!
//! Invariant: a catalog is whole or does not exist: every task in it has its
//! reward and its subject.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Subject, Task};
use crate::SUBSTRATE_PROFILE;
use crate::identity::REWARD;
use crate::json::Json;
use crate::refusal::{KernelCode, Refusal};

/// Tasks by id. Clones share the tasks, and the work of admitting them.
#[derive(Clone, Debug)]
pub struct Catalog(Arc<BTreeMap<String, Arc<Task>>>);

impl Catalog {
    /// The tasks of an environment whose documents are already in memory.
    pub fn from_documents(
        manifest: &Json,
        tasks: Vec<Json>,
        rewards: Vec<Json>,
        subject: Subject,
    ) -> Result<Self, Refusal> {
        let substrate = &manifest["substrate_profile"];
        if substrate.as_str() != Some(SUBSTRATE_PROFILE) {
            let detail = Json::object([("substrate_profile", substrate.clone())]);
            return Err(Refusal::kernel(
                KernelCode::SubstrateUnsupported,
                "no kernel serves this substrate",
                detail,
            ));
        }
        let rewards: BTreeMap<String, Arc<Json>> = rewards
            .into_iter()
            .map(|reward| (REWARD.id_of(&reward), Arc::new(reward)))
            .collect();
        let subject = Arc::new(subject);
        let mut resolved = Vec::new();
        for task in tasks {
            let Some(reward) = task[REWARD.key].as_str().and_then(|id| rewards.get(id)) else {
                return Err(unresolved(&task));
            };
            resolved.push(Arc::new(Task::new(task, reward.clone(), subject.clone())));
        }
        Ok(Self::of(resolved))
    }

    /// A catalog of one task. Its documents need not declare their ids.
    pub fn of_one_task(
        task: Json,
        reward: Json,
        subject: impl Into<Arc<Subject>>,
    ) -> Result<Self, Refusal> {
        if task.as_object().is_none() {
            let detail = Json::object([("error", Json::literal("the task is not a JSON object"))]);
            return Err(Refusal::kernel(
                KernelCode::TaskUnidentified,
                "the task has no id",
                detail,
            ));
        }
        Ok(Self::of([Arc::new(Task::new(
            task,
            Arc::new(reward),
            subject.into(),
        ))]))
    }

    pub(super) fn of(tasks: impl IntoIterator<Item = Arc<Task>>) -> Self {
        Self(Arc::new(
            tasks
                .into_iter()
                .map(|task| (task.id().to_owned(), task))
                .collect(),
        ))
    }

    /// The tasks, sorted by id.
    pub fn tasks(&self) -> impl ExactSizeIterator<Item = &Arc<Task>> {
        self.0.values()
    }

    /// The task with this id.
    pub fn task(&self, task_id: &str) -> Result<&Arc<Task>, Refusal> {
        self.0.get(task_id).ok_or_else(|| {
            let detail = Json::object([
                ("task_id", task_id.into()),
                ("known", Json::array(self.0.keys())),
            ]);
            Refusal::kernel(KernelCode::TaskUnknown, "no such task is served", detail)
        })
    }
}

fn unresolved(task: &Json) -> Refusal {
    let detail = Json::object([
        ("task_id", task["task_id"].clone()),
        ("reward_id", task["reward_id"].clone()),
    ]);
    Refusal::kernel(
        KernelCode::RewardUnresolved,
        "a task's reward is not among those given",
        detail,
    )
}
