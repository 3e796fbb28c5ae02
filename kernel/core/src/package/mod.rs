//! Packages: a subject, tasks and rewards, sealed in a folder.
//!
//! Invariant: opening a package runs nothing and recomputes every id. The bytes
//! that were checked are the bytes that are served; the disk is not read again.

mod catalog;
mod manifest;
pub(crate) mod subject;
mod task;
pub(crate) mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use racelaw_seams::{Disk, Real};

pub use catalog::Catalog;
pub(crate) use manifest::{ENVIRONMENT_VERSION, MANIFEST};
pub use subject::{Body, Content, Subject, TreeFile};
pub use task::Task;
pub use tree::TreeError;

use crate::identity::{Kind, REWARD, SNAPSHOT, TASK, environment_id};
use crate::json::{Json, Syntax};
use crate::plan::planned_signals;
use crate::refusal::{AdmissionCode, Refusal};
use manifest::{Listing, Reference, read_manifest};
use subject::Seal;
use tree::Tree;

/// An opened package.
#[derive(Debug)]
pub struct Package {
    manifest: Json,
    id: String,
    splits: BTreeMap<String, Vec<String>>,
    catalog: Catalog,
}

/// Reads a document, refusing with one code if it cannot be read and another if it has changed.
fn reopen<D: Disk>(
    tree: &Tree<D>,
    Reference { path, id }: &Reference,
    kind: Kind,
    [unreadable, changed]: [AdmissionCode; 2],
) -> Result<Json, Refusal> {
    let document = tree
        .document(path, Syntax::FILE)
        .map_err(|error| unreadable.because(error))?;
    if kind.id_of(&document) != *id || document[kind.key].as_str() != Some(id) {
        return Err(changed.because(format_args!(
            "`{path}` has changed since it was sealed as {id}"
        )));
    }
    Ok(document)
}

/// Requires a task to need nothing that the package lacks.
pub(crate) fn require_closure(
    task: &Json,
    rewards: &[Json],
    snapshot_id: &str,
) -> Result<(), Refusal> {
    let Some(reward) = rewards
        .iter()
        .find(|reward| reward[REWARD.key] == task[REWARD.key])
    else {
        return Err(
            AdmissionCode::ClosureReward.because("its reward is not listed in the manifest")
        );
    };
    if task["subject"][SNAPSHOT.key].as_str() != Some(snapshot_id) {
        return Err(AdmissionCode::ClosureSubjectBinding.because("it names another snapshot"));
    }
    let [required, not_applicable] = planned_signals(task)?;
    for signal in &required {
        let fault = match reward["signals"].get(signal) {
            None => "is not in its reward",
            Some(_) if not_applicable.contains(signal) => "is also listed as not applicable",
            Some(_) => continue,
        };
        return Err(AdmissionCode::ClosureVerifier
            .because(format_args!("the required signal `{signal}` {fault}")));
    }
    let tests = &task["test_plan"];
    if !tests.is_null()
        && tests["run_policy"]["runner_profile"]
            .as_str()
            .is_none_or(str::is_empty)
    {
        return Err(AdmissionCode::ClosureRunPolicy
            .because("its test plan has no `run_policy.runner_profile`"));
    }
    Ok(())
}

impl Package {
    /// Opens the package in the folder `root`, stopping at its first fault.
    pub fn open(root: &Path) -> Result<Self, Refusal> {
        use AdmissionCode as Code;
        let tree = Tree { disk: &Real, root };
        let manifest = read_manifest(&tree)?;
        let listing =
            Listing::read(&manifest).map_err(|field| Code::EnvMalformed.because(field))?;
        if !listing.ascends() {
            return Err(Code::ManifestNoncanonical
                .because("tasks, rewards and splits must each ascend by id, with no repeats"));
        }
        let id = environment_id(&manifest);
        if manifest["env_id"].as_str() != Some(&id) {
            return Err(Code::ReopenEnvId
                .because(format_args!("`{MANIFEST}` has changed since it was sealed")));
        }

        let reopen_all = |references: &[Reference], kind, codes| -> Result<Vec<Json>, Refusal> {
            references
                .iter()
                .map(|reference| reopen(&tree, reference, kind, codes))
                .collect()
        };
        let rewards = reopen_all(
            &listing.rewards,
            REWARD,
            [Code::ReopenReward, Code::ReopenRewardId],
        )?;
        let tasks = reopen_all(&listing.tasks, TASK, [Code::ReopenTask, Code::ReopenTaskId])?;
        let snapshot = reopen(
            &tree,
            &listing.snapshot,
            SNAPSHOT,
            [Code::ReopenSubject, Code::ReopenSubjectId],
        )?;

        let seal = Seal::read(&snapshot)?;
        tree.require_folder(&listing.subject_root)?;
        seal.require_listing(&tree.entries(&listing.subject_root)?)?;
        let subject = Subject::load(&tree, &listing.subject_root, snapshot, &seal)?;

        for (task, reference) in tasks.iter().zip(&listing.tasks) {
            require_closure(task, &rewards, subject.id())
                .map_err(|refusal| refusal.within(&reference.path))?;
        }
        let listed: BTreeSet<&String> = listing.tasks.iter().map(|task| &task.id).collect();
        if let Some(id) = listing
            .splits
            .values()
            .flatten()
            .find(|id| !listed.contains(id))
        {
            return Err(
                Code::ClosureSplit.because(format_args!("a split names {id}, which is not listed"))
            );
        }
        let catalog = Catalog::from_documents(&manifest, tasks, rewards, subject)?;
        Ok(Self {
            manifest,
            id,
            splits: listing.splits,
            catalog,
        })
    }

    /// The environment's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The manifest document.
    pub fn manifest(&self) -> &Json {
        &self.manifest
    }

    /// Every task.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The split to use when none is named: the only one, else `all`.
    pub fn default_split(&self) -> &str {
        match self.splits.first_key_value() {
            Some((only, _)) if self.splits.len() == 1 => only,
            _ => "all",
        }
    }

    /// The tasks of one split. Unless the package says otherwise, `all` is every task.
    pub fn split(&self, name: &str) -> Result<Catalog, Refusal> {
        match self.splits.get(name) {
            Some(ids) => {
                let tasks: Result<Vec<_>, _> = ids
                    .iter()
                    .map(|id| self.catalog.task(id).cloned())
                    .collect();
                tasks.map(Catalog::of)
            }
            None if name == "all" => Ok(self.catalog.clone()),
            None => {
                let known = Json::array(self.splits.keys());
                Err(AdmissionCode::SplitUnknown.because(format_args!(
                    "there is no split `{name}`; the package has {known}"
                )))
            }
        }
    }
}
