//! Sealing a folder of source and tasks into a package, in place.
//!
//! Invariant: nothing is written until every task would be admitted, what the
//! author wrote is kept, and packing a package again changes nothing.

mod defaults;
mod doubts;
mod manifest;
mod snapshot;

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use racelaw_seams::{Disk, Real};

use crate::identity::TASK;
use crate::json::{Json, Syntax};
use crate::package::tree::Tree;
use crate::package::{MANIFEST, Package, Subject, Task, TreeError, require_closure};
use crate::plan::{Plan, require_sound_reward};
use crate::refusal::Refusal;
use crate::text::{is_blank, is_plain_path};

const SUBJECT_FOLDER: &str = "subject";
const TASKS_FOLDER: &str = "tasks";
const REWARD_FILE: &str = "reward.json";
const SNAPSHOT_FILE: &str = "snapshot.json";

/// Packing rewrites what it reads, which would lose the first value of a repeated key.
const SYNTAX: Syntax = Syntax {
    duplicate_keys: false,
    ..Syntax::FILE
};

/// Why a folder was not packed. Paths are relative to it.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says it")]
pub enum PackError {
    #[error("there is no `{SUBJECT_FOLDER}` folder; put the source that tasks are about in one")]
    NoSubject,
    #[error("there are no tasks; write each as `{TASKS_FOLDER}/NAME.json`")]
    NoTasks,
    #[error(
        "`{MANIFEST}` lays the package out in another way than `pack` does; remove it to start afresh"
    )]
    OtherLayout,
    #[error(
        "`{SUBJECT_FOLDER}/{0}` is a link or a special file, or has a name that is not portable; remove it, or pass --exclude"
    )]
    Unsealable(String),
    #[error("`{0}` has a name that is not portable; rename it")]
    Misnamed(String),
    #[error("`{0}` is not a JSON object")]
    NotAnObject(String),
    #[error("`{0}` does not say what to do; give it `\"instructions\": {{\"objective\": \"…\"}}`")]
    NoObjective(String),
    #[error("`{path}`: {cause}")]
    TestPlan { path: String, cause: String },
    #[error("`{0}` and `{1}` are the same task")]
    SameTask(String, String),
    #[error("`{path}` cannot be written: {error}")]
    Write { path: String, error: io::Error },
    #[error(transparent)]
    Read(#[from] TreeError),
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// A package that was just sealed.
#[derive(Debug)]
pub struct Packed {
    /// The package, opened again from the disk.
    pub package: Package,
    /// What is allowed, but is probably not what the author meant.
    pub warnings: Vec<String>,
}

fn read_object(tree: &Tree<Real>, path: &str) -> Result<Json, PackError> {
    Some(tree.document(path, SYNTAX)?)
        .filter(|read| read.as_object().is_some())
        .ok_or_else(|| PackError::NotAnObject(path.to_owned()))
}

/// Null if there is no such file.
fn read_if_present(tree: &Tree<Real>, path: &str) -> Result<Json, PackError> {
    if tree.root.join(path).exists() {
        read_object(tree, path)
    } else {
        Ok(Json::Null)
    }
}

fn read_tasks(tree: &Tree<Real>) -> Result<BTreeMap<String, Json>, PackError> {
    let found = if tree.root.join(TASKS_FOLDER).is_dir() {
        tree.entries(TASKS_FOLDER)?
    } else {
        BTreeMap::new()
    };
    let is_task = |path: &String| {
        path.to_lowercase().ends_with(".json") && !path.split('/').any(|name| name.starts_with('.'))
    };
    let paths = found
        .into_keys()
        .filter(is_task)
        .map(|path| format!("{TASKS_FOLDER}/{path}"));
    let read = |path: String| match is_plain_path(&path) {
        true => read_object(tree, &path).map(|task| (path, task)),
        false => Err(PackError::Misnamed(path)),
    };
    paths.map(read).collect()
}

fn admit(
    path: &str,
    task: &Json,
    reward: &Arc<Json>,
    subject: &Arc<Subject>,
) -> Result<Arc<Plan>, PackError> {
    if task["instructions"]["objective"]
        .as_str()
        .is_none_or(is_blank)
    {
        return Err(PackError::NoObjective(path.to_owned()));
    }
    let admitted = Task::new(task.clone(), reward.clone(), subject.clone());
    let plan = admitted.admit().map_err(|refusal| refusal.within(path))?;
    if let Some(Err(cause)) = &plan.tests {
        return Err(PackError::TestPlan {
            path: path.to_owned(),
            cause: cause.to_string(),
        });
    }
    require_closure(task, std::slice::from_ref(reward), subject.id())
        .map_err(|refusal| refusal.within(path))?;
    Ok(plan.clone())
}

/// Replaces a file in one step, so that a crash never leaves half of what its author wrote.
fn replace(root: &Path, path: &str, text: &str) -> Result<(), PackError> {
    let (file, draft) = (root.join(path), root.join(format!("{path}.packing")));
    if Real.read(&file).is_ok_and(|old| old == text.as_bytes()) {
        return Ok(());
    }
    let written = Real
        .write(&draft, text.as_bytes())
        .and_then(|()| std::fs::File::open(&draft)?.sync_all());
    written
        .and_then(|()| Real.rename(&draft, &file))
        .map_err(|error| PackError::Write {
            path: path.to_owned(),
            error,
        })
}

/// Seals `root/subject` and the tasks under `root/tasks`, with `root/reward.json`
/// if there is one. Paths of the subject that match `exclusions` are left out.
pub fn pack(root: &Path, exclusions: &[String]) -> Result<Packed, PackError> {
    let tree = Tree { disk: &Real, root };
    let old_manifest = read_if_present(&tree, MANIFEST)?;
    if !manifest::has_our_layout(&old_manifest) {
        return Err(PackError::OtherLayout);
    }
    if !root.join(SUBJECT_FOLDER).is_dir() {
        return Err(PackError::NoSubject);
    }
    tree.require_folder(SUBJECT_FOLDER)?;
    let mut tasks = read_tasks(&tree)?;
    if tasks.is_empty() {
        return Err(PackError::NoTasks);
    }
    let old_snapshot = read_if_present(&tree, SNAPSHOT_FILE)?;
    let (subject, mut warnings) = snapshot::take(&tree, old_snapshot, exclusions)?;
    let subject = Arc::new(subject);
    let reward = Arc::new(defaults::reward(
        read_if_present(&tree, REWARD_FILE)?,
        tasks.values(),
    ));

    require_sound_reward(&reward).map_err(|refusal| refusal.within(REWARD_FILE))?;

    let mut paths = BTreeMap::new();
    let reward_doubts = doubts::of_reward(&reward).into_iter();
    warnings.extend(reward_doubts.map(|doubt| format!("`{REWARD_FILE}` {doubt}")));
    for (path, task) in &mut tasks {
        *task = defaults::task(std::mem::take(task), &reward, &subject);
        let plan = admit(path, task, &reward, &subject)?;
        warnings.extend(
            doubts::of_task(task, &reward)
                .into_iter()
                .chain(doubts::of_plan(&plan))
                .map(|doubt| format!("`{path}` {doubt}")),
        );
        if let Some(twin) = paths.insert(TASK.id_of(task), path.as_str()) {
            return Err(PackError::SameTask(twin.to_owned(), path.clone()));
        }
    }
    let manifest = manifest::seal(old_manifest, &subject, &reward, &paths);

    replace(root, SNAPSHOT_FILE, &subject.snapshot().pretty())?;
    replace(
        root,
        REWARD_FILE,
        &reward.pretty_keeping(&reward["signals"]),
    )?;
    for (path, task) in &tasks {
        replace(root, path, &task.pretty())?;
    }
    replace(root, MANIFEST, &manifest.pretty())?;
    // Opening reads the subject into memory again.
    drop(subject);
    Ok(Packed {
        package: Package::open(root)?,
        warnings,
    })
}
