//! Laws that are written in a suite's source, and that the compiler drops without a word.
//!
//! Invariant: a law that `cfg` may have left out on purpose is never among them.

use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use racelaw_protocol::{LawId, LawInfo};
use walkdir::WalkDir;

/// A function with a `#[law]` attribute.
pub(super) struct Written {
    id: LawId,
    function: String,
    line: u32,
    /// A test attribute comes first, which removes the function before `#[law]` sees it.
    under_test: bool,
}

/// Gives a problem to each law of the suite at `root` that has a function missing from `laws`.
pub(super) fn add(laws: &mut Vec<LawInfo>, root: &Path, workspace: &Path) {
    let files = files(root);
    for (path, text) in &files {
        let file = path.strip_prefix(workspace).unwrap_or(path);
        let parts = laws.iter().flat_map(|law| &law.parts);
        let listed = parts.filter(|part| file == Path::new(&part.file)).count();
        // Counting spares nearly every file the slower reading of its tokens.
        if text.matches("[law(").count() + text.matches("::law(").count() <= listed {
            continue;
        }
        let is_declared = |module: &str| files.iter().any(|(_, text)| brings_in(text, module));
        let module = modules(root, path).find(|module| listed == 0 && !is_declared(module));
        for law in written(text) {
            let id = &law.id;
            let known = laws.iter().position(|known| known.id == *id);
            let mut parts = known.iter().flat_map(|&at| &laws[at].parts);
            let problem = match module {
                _ if parts.any(|part| part.function == law.function) => continue,
                _ if law.under_test => {
                    format!("{id} is under a #[test], which keeps it from its suite: remove that")
                }
                Some(module) => {
                    format!("{id} is in a file that no `mod {module};` brings into its suite")
                }
                None => continue,
            };
            let earlier = known.map(|at| laws.remove(at));
            let earlier = earlier.filter(|earlier| !earlier.parts.is_empty());
            let (name, statement, parts) = match earlier {
                Some(earlier) => (earlier.name, earlier.statement, earlier.parts),
                None => (law.function, String::new(), Vec::new()),
            };
            laws.push(LawInfo {
                id: law.id,
                name,
                statement,
                file: file.display().to_string(),
                line: law.line,
                parts,
                problem: Some(problem),
            });
        }
    }
}

/// The root file, and if it has a folder to itself, the files where its modules would be.
fn files(root: &Path) -> Vec<(PathBuf, String)> {
    let folder = root.parent().filter(|_| root.ends_with("main.rs"));
    let folder = folder.filter(|folder| !folder.ends_with("tests"));
    let is_module = |it: &Path| it.join("mod.rs").exists() || it.with_extension("rs").exists();
    WalkDir::new(folder.unwrap_or(root))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|it| it.depth() == 0 || !it.file_type().is_dir() || is_module(it.path()))
        .filter_map(|entry| Some(entry.ok()?.into_path()))
        .filter(|path| path.extension().is_some_and(|ending| ending == "rs"))
        .filter_map(|path| fs::read_to_string(&path).ok().map(|text| (path, text)))
        .collect()
}

/// The modules that lead from `root` down to `file`.
fn modules<'a>(root: &Path, file: &'a Path) -> impl Iterator<Item = &'a str> {
    let below = root.parent().filter(|_| file != root);
    let below = below.and_then(|folder| file.strip_prefix(folder).ok());
    let names = below.into_iter().flatten().filter_map(|name| name.to_str());
    let names = names.map(|name| name.trim_end_matches(".rs"));
    names.filter(|&name| name != "mod")
}

/// Whether `text` declares the module, or names its file as `#[path]` and `include!` do.
fn brings_in(text: &str, module: &str) -> bool {
    let signs = [
        format!("mod {module};"),
        format!("mod r#{module};"),
        format!("{module}.rs\""),
        format!("{module}/mod.rs\""),
    ];
    let mut code = text.lines().filter(|it| !it.trim_start().starts_with("//"));
    code.any(|line| signs.iter().any(|sign| line.contains(sign)))
}

/// The laws of a file and of its inline modules, but for those under a `cfg`.
pub(super) fn written(text: &str) -> Vec<Written> {
    let mut found = Vec::new();
    read_items(text.parse().unwrap_or_default(), &mut found);
    found
}

fn read_items(tokens: TokenStream, found: &mut Vec<Written>) {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let ends_item = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        other => is(other, ";"),
    };
    for item in tokens.split_inclusive(ends_item) {
        let (mut law, mut tested, mut optional) = (None, false, false);
        for (at, pair) in item.windows(2).enumerate() {
            match pair {
                [mark, TokenTree::Group(group)] if is(mark, "#") || is(mark, "!") => {
                    let (name, first) = attribute(group.stream());
                    match name.as_str() {
                        // A suite is always built with `cfg(test)`.
                        "cfg" if first == "test" => {}
                        "cfg" if is(mark, "!") => return,
                        "cfg" => optional = true,
                        "test" => tested = true,
                        "law" => law = first.parse().ok().map(|id| (id, mark.span(), tested)),
                        _ => {}
                    }
                }
                _ if optional => {}
                [word, name] if is(word, "fn") => {
                    found.extend(law.take().map(|(id, span, under_test)| Written {
                        id,
                        function: name.to_string(),
                        line: span.start().line as u32,
                        under_test,
                    }));
                }
                [word, _] if is(word, "mod") => {
                    if let Some(TokenTree::Group(body)) = item.get(at + 2) {
                        read_items(body.stream(), found);
                    }
                }
                _ => {}
            }
        }
    }
}

/// The last word of an attribute's path, and the first token of its arguments.
fn attribute(tokens: TokenStream) -> (String, String) {
    let mut name = String::new();
    for token in tokens {
        match token {
            TokenTree::Ident(word) => name = word.to_string(),
            TokenTree::Group(arguments) => {
                let first = arguments.stream().into_iter().next();
                return (name, first.map(|it| it.to_string()).unwrap_or_default());
            }
            _ => {}
        }
    }
    (name, String::new())
}

fn is(token: &TokenTree, text: &str) -> bool {
    match token {
        TokenTree::Ident(word) => word == text,
        TokenTree::Punct(mark) => text.chars().eq([mark.as_char()]),
        TokenTree::Group(_) | TokenTree::Literal(_) => false,
    }
}
