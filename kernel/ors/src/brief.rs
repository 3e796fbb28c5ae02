//! What a client is told of a task.
//!
//! Invariant: a brief follows from the package and the task alone.

use std::sync::Arc;

use episode_kernel::{Json, SUBSTRATE_PROFILE, Task};

use crate::{TOOL_NAME, submission};

/// One task, as it is offered.
#[derive(Clone, Debug)]
pub struct Brief {
    env_id: Arc<str>,
    task: Arc<Task>,
}

fn example() -> Json {
    let citation = Json::object([
        ("path", Json::literal("src/example.py")),
        ("start_line", Json::Int(1)),
        ("end_line", Json::Int(1)),
        ("quote", Json::literal("limit = 4")),
    ]);
    let finding = Json::object([
        ("summary", Json::literal("What is wrong, and why.")),
        ("citations", Json::array([citation])),
    ]);
    let patch = "--- a/src/example.py\n+++ b/src/example.py\n@@ -1 +1 @@\n-limit = 4\n+limit = 3\n";
    submission(finding, Some(patch))
}

impl Brief {
    pub(crate) fn new(env_id: Arc<str>, task: Arc<Task>) -> Self {
        Self { env_id, task }
    }

    /// The task's id.
    pub fn task_id(&self) -> &str {
        self.task.id()
    }

    fn required_signals(&self) -> Vec<&str> {
        let listed = self.task.document()["verifier_plan"]["required"].as_array();
        let mut signals: Vec<&str> = (listed.into_iter().flatten())
            .filter_map(Json::as_str)
            .collect();
        signals.sort_unstable();
        signals
    }

    /// `{task_id, env_id, substrate_profile, termination, required_signals}`.
    pub fn summary(&self) -> Json {
        let termination = match &self.task.document()["termination"] {
            Json::Null => Json::empty_object(),
            given => given.clone(),
        };
        Json::object([
            ("task_id", self.task_id().into()),
            ("env_id", Json::from(&*self.env_id)),
            ("substrate_profile", Json::literal(SUBSTRATE_PROFILE)),
            ("termination", termination),
            ("required_signals", Json::array(self.required_signals())),
        ])
    }

    /// The summary, with `prompt` and the example in it as `submission_schema`.
    pub fn in_full(&self) -> Json {
        self.summary()
            .with("prompt", self.prompt())
            .with("submission_schema", example())
    }

    /// The text to give an agent.
    pub fn prompt(&self) -> String {
        let task = self.task.document();
        let stated = |section, key| task[section][key].as_str().unwrap_or("not stated");
        format!(
            "Task: {task_id}\n\
             Environment: {env_id}\n\
             Snapshot: {snapshot_id}\n\
             Termination: {mode}\n\
             Required signals: {signals}\n\
             \n\
             Objective:\n\
             {objective}\n\
             \n\
             Read the subject in your own copy of the package, then call `{TOOL_NAME}`. \
             Only one submission is allowed. \
             A citation quotes whole lines of an original file exactly, with no final newline; \
             lines count from 1, and both ends are included. \
             The patch is a unified diff. The finding or the patch may be null. For example:\n\
             \n\
             {example}",
            task_id = self.task_id(),
            env_id = self.env_id,
            snapshot_id = self.task.subject().id(),
            mode = stated("termination", "mode"),
            signals = self.required_signals().join(", "),
            objective = stated("instructions", "objective"),
            example = example().pretty(),
        )
    }
}
