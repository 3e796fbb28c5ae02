//! `init`: give a package its first suite.
//!
//! Invariant: it only adds. If any file or target that it would make exists, it changes nothing.

use std::env;
use std::fs;

use cargo_metadata::{Dependency, DependencyKind, Package};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, table, value};

use crate::args::InitArgs;
use crate::console::Console;
use crate::error::Error;
use crate::report::shown;
use crate::suites::{Workspace, package_folder, racelaw_name};

const FIRST_SUITE: &str = include_str!("../../templates/first_suite.rs");

pub fn init(name: &str, args: &InitArgs, console: &Console) -> Result<bool, Error> {
    let workspace = Workspace::open(args.manifest_path.as_deref())?;
    let package = chosen(&workspace, args)?;
    let tests = package_folder(package).join("tests");
    let suite = tests.join("laws.rs");
    if let Some(taken) = [&suite, &tests.join("laws")]
        .iter()
        .find(|path| path.symlink_metadata().is_ok())
    {
        return Err(Error::Exists(shown(taken)));
    }
    if package
        .targets
        .iter()
        .any(|target| target.is_test() && target.name == "laws")
    {
        return Err(Error::Exists(format!(
            "a test target `laws` of {}",
            package.name
        )));
    }

    let manifest = package.manifest_path.as_std_path();
    let before = fs::read_to_string(manifest).map_err(Error::io("read", manifest))?;
    let dependency = racelaw_name(package)
        .is_none()
        .then(|| dependency(args))
        .transpose()?;
    let after = with_suite(&before, dependency, lacks_laws(package)).ok_or_else(|| {
        Error::Workspace(format!(
            "add a [[test]] section to {} by hand",
            shown(manifest)
        ))
    })?;
    fs::create_dir_all(&tests).map_err(Error::io("create", &tests))?;
    fs::write(&suite, FIRST_SUITE).map_err(Error::io("write", &suite))?;
    fs::write(manifest, after).map_err(Error::io("write", manifest))?;
    console.say(&format!(
        "wrote {}, and added it to {}",
        shown(&suite),
        shown(manifest)
    ));
    console.say(&format!("run its law with:\n  {name}"));
    Ok(true)
}

/// The named package, or else the innermost one around the manifest or the current folder.
fn chosen<'a>(workspace: &'a Workspace, args: &InitArgs) -> Result<&'a Package, Error> {
    let packages = &workspace.metadata.packages;
    let start = args
        .manifest_path
        .clone()
        .map_or_else(env::current_dir, fs::canonicalize);
    let start = start.map_err(Error::io("find", "."))?;
    let fitting = packages.iter().filter(|package| match &args.package {
        Some(name) => package.name == name.as_str(),
        None => packages.len() == 1 || start.starts_with(package_folder(package)),
    });
    fitting
        .max_by_key(|package| package.manifest_path.as_str().len())
        .ok_or_else(|| {
            let names: Vec<_> = packages
                .iter()
                .map(|package| package.name.as_str())
                .collect();
            Error::WhichPackage(names.join(", "))
        })
}

fn dependency(args: &InitArgs) -> Result<Item, Error> {
    let from = |key, place: String| value(InlineTable::from_iter([(key, place)]));
    Ok(match (&args.git, &args.path) {
        (Some(url), _) => from("git", url.clone()),
        (_, Some(path)) => from(
            "path",
            path.canonicalize()
                .map_err(Error::io("find", path))?
                .display()
                .to_string(),
        ),
        _ => value(env!("CARGO_PKG_VERSION")),
    })
}

/// The name under which the package has racelaw, if only in the form that ships, with no laws.
fn lacks_laws(package: &Package) -> Option<String> {
    let mut entries = package
        .dependencies
        .iter()
        .filter(|it| it.name == "racelaw");
    let only_ships =
        |it: &Dependency| it.kind == DependencyKind::Normal && !it.uses_default_features;
    racelaw_name(package).filter(|_| entries.all(only_ships))
}

/// The entry `name` of `[dependencies]`, with the simulator and laws turned on.
fn with_laws(document: &DocumentMut, name: &str) -> Option<Item> {
    let shipped = document.get("dependencies")?.get(name)?.clone();
    let mut entry = shipped.into_value().ok()?.as_inline_table()?.clone();
    entry.remove("optional");
    entry.insert("features", Array::from_iter(["laws"]).into());
    entry.fmt();
    Some(value(entry))
}

/// The manifest with the suite in it, or `None` if its tests are not `[[test]]` sections.
fn with_suite(manifest: &str, new: Option<Item>, shipped: Option<String>) -> Option<String> {
    let mut document: DocumentMut = manifest.parse().ok()?;
    let again = shipped.and_then(|name| Some((with_laws(&document, &name)?, name)));
    if let Some((entry, name)) = new.map(|entry| (entry, "racelaw".into())).or(again) {
        document.entry("dev-dependencies").or_insert(table())[name] = entry;
    }
    let tests = document
        .entry("test")
        .or_insert(ArrayOfTables::new().into());
    let suite = Table::from_iter([("name", value("laws")), ("harness", value(false))]);
    tests.as_array_of_tables_mut()?.push(suite);
    let text = document.to_string().replace("\r\n", "\n");
    Some(if manifest.contains("\r\n") {
        text.replace('\n', "\r\n")
    } else {
        text
    })
}
