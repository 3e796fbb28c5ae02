//! Source checks, run on small programs.

mod calls;
mod declarations;
mod locks;
mod names;
mod reading;

use racelaw_source::{Source, SourceError};

fn try_files(files: &[(&str, &str)]) -> Result<Source, SourceError> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join("src").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    Source::read_under(root.path(), ["src"])
}

fn files(files: &[(&str, &str)]) -> Source {
    try_files(files).unwrap()
}

fn source(text: &str) -> Source {
    files(&[("lib.rs", text)])
}

fn error<T>(result: Result<T, SourceError>) -> String {
    result.err().expect("the query is refused").to_string()
}
