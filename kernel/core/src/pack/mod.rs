//! Sealing a folder of source and tasks into a package, in place.
//!
//! Invariant: nothing is written until every task would be admitted, what the
//! author wrote is kept, and packing a package again changes nothing.

mod defaults;
mod doubts;
mod snapshot;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::Path;
use std::sync::Arc;

use racelaw_seams::{Disk, Real};

use crate::SUBSTRATE_PROFILE;
use crate::identity::{REWARD, SNAPSHOT, TASK, environment_id};
use crate::json::{Json, Object, Syntax};
use crate::package::tree::Tree;
use crate::package::{
    ENVIRONMENT_VERSION, MANIFEST, Package, Subject, Task, TreeError, require_closure,
};
use crate::plan::require_sound_reward;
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

fn listed<'a>(manifest: &'a Json, key: &str) -> &'a [Json] {
    manifest[key].as_array().unwrap_or_default()
}

fn has_our_layout(manifest: &Json) -> bool {
    let is = |path: &Json, ours: &str| path.as_str().is_none_or(|path| path == ours);
    is(&manifest["subject"]["root"], SUBJECT_FOLDER)
        && is(&manifest["subject"]["snapshot"], SNAPSHOT_FILE)
        && listed(manifest, "rewards")
            .iter()
            .all(|reward| is(&reward["path"], REWARD_FILE))
        && listed(manifest, "tasks")
            .iter()
            .filter_map(|task| task["path"].as_str())
            .all(|path| path.starts_with(TASKS_FOLDER))
}

/// `all`, a split for each folder under `tasks`, and the old splits, which follow their tasks' files.
fn splits(old: &Json, paths: &BTreeMap<String, &str>) -> Json {
    let old_paths: BTreeMap<_, _> = listed(old, "tasks")
        .iter()
        .map(|task| (task[TASK.key].as_str(), task["path"].as_str()))
        .collect();
    let mut old_members: BTreeMap<Option<&str>, Vec<&str>> = BTreeMap::new();
    for (name, ids) in old["splits"].as_object().into_iter().flat_map(Object::iter) {
        for path in ids
            .as_array()
            .unwrap_or_default()
            .iter()
            .filter_map(|id| old_paths.get(&id.as_str()))
        {
            old_members.entry(*path).or_default().push(name);
        }
    }
    let mut splits: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for (id, path) in paths {
        let folder = path
            .split('/')
            .nth(1)
            .filter(|_| path.matches('/').count() > 1);
        for name in old_members
            .get(&Some(*path))
            .into_iter()
            .flatten()
            .copied()
            .chain(folder)
            .chain(["all"])
        {
            splits.entry(name).or_default().insert(id);
        }
    }
    Json::object(
        splits
            .into_iter()
            .map(|(name, ids)| (name.to_owned(), Json::array(ids))),
    )
}

fn manifest(old: Json, subject: &Subject, reward: &Json, paths: &BTreeMap<String, &str>) -> Json {
    let entry =
        |path: &str, key: &'static str, id: Json| Json::object([("path", path.into()), (key, id)]);
    let subject = Json::object([
        ("kind", Json::literal("repository_snapshot")),
        ("root", Json::literal(SUBJECT_FOLDER)),
        ("snapshot", Json::literal(SNAPSHOT_FILE)),
        (SNAPSHOT.key, subject.id().into()),
    ]);
    let splits = splits(&old, paths);
    let manifest = (defaults::or(old, "profiles", Json::empty_object()).with("splits", splits))
        .with("environment_version", ENVIRONMENT_VERSION)
        .with("substrate_profile", SUBSTRATE_PROFILE)
        .with("subject", subject)
        .with(
            "rewards",
            Json::array([entry(REWARD_FILE, REWARD.key, reward[REWARD.key].clone())]),
        )
        .with(
            "tasks",
            Json::array(
                paths
                    .iter()
                    .map(|(id, path)| entry(path, TASK.key, id.into())),
            ),
        );
    let id = environment_id(&manifest);
    manifest.with("env_id", id)
}

fn require_admissible(
    path: &str,
    task: &Json,
    reward: &Arc<Json>,
    subject: &Arc<Subject>,
) -> Result<(), PackError> {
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
    Ok(
        require_closure(task, std::slice::from_ref(reward), subject.id())
            .map_err(|refusal| refusal.within(path))?,
    )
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
    if !has_our_layout(&old_manifest) {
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
    let subject = Arc::new(snapshot::take(
        &tree,
        read_if_present(&tree, SNAPSHOT_FILE)?,
        exclusions,
    )?);
    let reward = Arc::new(defaults::reward(
        read_if_present(&tree, REWARD_FILE)?,
        tasks.values(),
    ));

    require_sound_reward(&reward).map_err(|refusal| refusal.within(REWARD_FILE))?;

    let mut paths = BTreeMap::new();
    let mut warnings: Vec<String> = doubts::of_reward(&reward)
        .iter()
        .map(|doubt| format!("`{REWARD_FILE}` {doubt}"))
        .collect();
    for (path, task) in &mut tasks {
        *task = defaults::task(std::mem::take(task), &reward, &subject);
        require_admissible(path, task, &reward, &subject)?;
        warnings.extend(
            doubts::of_task(task, &reward)
                .into_iter()
                .map(|doubt| format!("`{path}` {doubt}")),
        );
        if let Some(twin) = paths.insert(TASK.id_of(task), path.as_str()) {
            return Err(PackError::SameTask(twin.to_owned(), path.clone()));
        }
    }
    let manifest = manifest(old_manifest, &subject, &reward, &paths);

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
