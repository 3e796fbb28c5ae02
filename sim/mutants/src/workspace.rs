//! The few facts about a Cargo workspace that splicing needs.

use std::path::{Path, PathBuf};

use cargo_metadata::Metadata;

/// Where a workspace's parts are. Every path is absolute.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// The folder of the root manifest.
    pub root: PathBuf,
    /// The folder of each member package.
    pub members: Vec<PathBuf>,
    /// Cargo's target folder, which holds the scratch copies.
    pub target: PathBuf,
    /// Where Cargo keeps compiled dependencies.
    pub build: PathBuf,
}

impl From<&Metadata> for Workspace {
    fn from(metadata: &Metadata) -> Self {
        let packages = metadata.workspace_packages().into_iter();
        let build = metadata
            .build_directory
            .as_ref()
            .unwrap_or(&metadata.target_directory);
        Self {
            root: metadata.workspace_root.clone().into(),
            members: packages
                .filter_map(|package| package.manifest_path.parent())
                .map(Into::into)
                .collect(),
            target: metadata.target_directory.clone().into(),
            build: build.clone().into(),
        }
    }
}

impl Workspace {
    /// The folder of the member that `file` belongs to. Both are named from the root.
    pub(crate) fn member_of<'a>(&self, file: &'a Path) -> Option<&'a Path> {
        let package = file
            .ancestors()
            .find(|folder| self.root.join(folder).join("Cargo.toml").is_file())?;
        self.members
            .contains(&self.root.join(package))
            .then_some(package)
    }
}
