//! Mutants, read, fitted and built in small workspaces.

mod building;
mod fitting;
mod reading;

use std::fs;
use std::path::Path;

use racelaw_mutants::{Plan, Workspace, read_mutants};

fn write(root: &Path, name: &str, text: &str) {
    let path = root.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn workspace(root: &Path) -> Workspace {
    let target = root.join("target");
    Workspace {
        root: root.into(),
        members: vec![root.into()],
        build: target.clone(),
        target,
    }
}

fn plan(root: &Path) -> Plan {
    Plan::new(&workspace(root), read_mutants(root).unwrap())
}
