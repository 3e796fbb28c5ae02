//! Making `environment.json`.
//!
//! Invariant: a task stays in its splits when an edit changes its id.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{REWARD_FILE, SNAPSHOT_FILE, SUBJECT_FOLDER, TASKS_FOLDER, defaults};
use crate::SUBSTRATE_PROFILE;
use crate::identity::{REWARD, SNAPSHOT, TASK, environment_id};
use crate::json::{Json, Object};
use crate::package::{ENVIRONMENT_VERSION, Subject};

fn listed<'a>(manifest: &'a Json, key: &str) -> &'a [Json] {
    manifest[key].as_array().unwrap_or_default()
}

pub(super) fn has_our_layout(manifest: &Json) -> bool {
    let is = |path: &Json, ours: &str| path.as_str().is_none_or(|path| path == ours);
    is(&manifest["subject"]["root"], SUBJECT_FOLDER)
        && is(&manifest["subject"]["snapshot"], SNAPSHOT_FILE)
        && listed(manifest, "rewards")
            .iter()
            .all(|reward| is(&reward["path"], REWARD_FILE))
        && listed(manifest, "tasks")
            .iter()
            .filter_map(|task| task["path"].as_str())
            .all(|path| Path::new(path).starts_with(TASKS_FOLDER))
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

pub(super) fn seal(
    old: Json,
    subject: &Subject,
    reward: &Json,
    paths: &BTreeMap<String, &str>,
) -> Json {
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
