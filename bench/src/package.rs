//! Generated folders for `episode pack`.

use std::fs;
use std::path::Path;

/// Writes a subject of `files` files of about 2 KiB, and `tasks` tasks, of which the first is also
/// the split `one`. Each task has `fields`, members of a JSON object that end in a comma.
pub fn lay_out(root: &Path, files: u64, tasks: u64, fields: &str) {
    let put = |path: String, text: String| {
        let file = root.join(path);
        fs::create_dir_all(file.parent().expect("it is in a folder")).expect("a folder is made");
        fs::write(file, text).expect("a file is written");
    };
    for file in 0..files {
        let lines = (0..80).map(|line| format!("value_{line} = \"{file} of {files}\"\n"));
        put(format!("subject/{}/{file}.py", file / 50), lines.collect());
    }
    for task in 0..tasks {
        let folder = if task == 0 { "tasks/one" } else { "tasks" };
        let text = format!(r#"{{{fields} "instructions": {{"objective": "Fix {task}."}}}}"#);
        put(format!("{folder}/{task}.json"), text);
    }
}
