//! Sorts the Rust examples of README.md and docs/ into doctests and laws.
//!
//! An example that calls `racelaw::main!()` is a suite, which a doctest would compile and never
//! run, so those become modules of one suite. `rust,should_panic` marks one whose laws must fail.
//! One that starts with the name of a file is a step of the tutorial, which has its own test.

#[path = "src/fences.rs"]
mod fences;

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

const SUITE: &str = "racelaw::main!();";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=../../docs");
    let mut pages = fs::read_dir("../../docs")?
        .map(|entry| Ok(entry?.path()))
        .collect::<std::io::Result<Vec<_>>>()?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    let readme = Path::new("../../README.md");
    if readme.exists() {
        println!("cargo::rerun-if-changed={}", readme.display());
        pages.push(readme.into());
    }

    let (mut doctests, mut laws) = (String::new(), String::new());
    for page in pages {
        let stem = page.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.to_lowercase().replace('-', "_");
        for (index, (info, code)) in fences::fences(&fs::read_to_string(&page)?)
            .iter()
            .enumerate()
        {
            if !matches!(&**info, "rust" | "rust,no_run" | "rust,should_panic") || is_a_file(code) {
                continue;
            }
            let name = format!("{stem}_{index}");
            if code.contains(SUITE) {
                // An id is letters and a number, and pages reuse them, so each gets a family of its own.
                let fate = if info == "rust" { "HOLDS" } else { "FAILS" };
                let family: String = name.chars().flat_map(letter).collect();
                let code = code
                    .replace(SUITE, "")
                    .replace("#[law(", &format!("#[law({fate}{family}"));
                writeln!(laws, "mod {name} {{\n{code}}}")?;
            } else {
                let text = format!("```{info}\n{code}```");
                writeln!(doctests, "#[doc = {text:?}]\nmod {name} {{}}")?;
            }
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("doctests.rs"), doctests)?;
    Ok(fs::write(out.join("laws.rs"), laws)?)
}

fn is_a_file(code: &str) -> bool {
    let first = code.lines().next().unwrap_or_default();
    first.starts_with("// ") && first.ends_with(".rs")
}

fn letter(character: char) -> Option<char> {
    let rank = character.to_digit(36)?;
    char::from_u32(u32::from('A') + rank.checked_sub(10).unwrap_or(rank))
}
