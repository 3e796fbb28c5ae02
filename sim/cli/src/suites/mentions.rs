//! What a suite's source shows before it is built.
//!
//! Invariant: every doubt leads to a suite being built. The built suite alone says
//! which laws there are.

use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};
use racelaw_protocol::LawId;
use walkdir::{DirEntry, WalkDir};

use super::unlisted;
use crate::error::Error;

/// Whether the file `root` calls `main!` from the crate that it knows as `racelaw`, or
/// holds a law and so ought to. The compiler then says that the call is missing.
pub(super) fn is_suite(root: &Path, racelaw: &str) -> Result<bool, Error> {
    let bytes = fs::read(root).map_err(Error::io("read", root))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text_calls_main(&text, &racelaw.replace('-', "_"))
        || text.contains("law(") && !unlisted::written(&text).is_empty())
}

fn text_calls_main(text: &str, racelaw: &str) -> bool {
    if !text.contains("main!") || !text.contains(racelaw) {
        return false;
    }
    // The compiler explains a file that cannot be lexed, so let it be built.
    let Ok(tokens) = text.parse::<TokenStream>() else {
        return true;
    };
    let word = |token| match token {
        TokenTree::Ident(_) | TokenTree::Punct(_) => token.to_string(),
        TokenTree::Group(_) | TokenTree::Literal(_) => String::new(),
    };
    let words: Vec<_> = tokens.into_iter().map(word).collect();
    let words: Vec<_> = words.iter().map(String::as_str).collect();
    (0..=words.len()).any(|end| match words[..end] {
        [.., owner, ":", ":", "main", "!"] => owner == racelaw,
        [.., "main", "!"] => true,
        _ => false,
    })
}

/// The ids in the `#[law]` attributes of a package.
pub(super) struct Ids {
    pub found: Vec<LawId>,
    /// No law can have another id: none is made by a macro or lives in another folder.
    pub complete: bool,
}

impl Ids {
    pub fn written_in(package: &Path) -> Self {
        let mut ids = Self {
            found: Vec::new(),
            complete: true,
        };
        let own = |entry: &DirEntry| {
            let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            let built = entry.file_type().is_dir() && entry.path().join("CACHEDIR.TAG").exists();
            entry.depth() == 0 || !(hidden || built)
        };
        for entry in WalkDir::new(package)
            .follow_links(true)
            .into_iter()
            .filter_entry(own)
        {
            match entry {
                Ok(entry) if entry.path().extension().is_none_or(|ending| ending != "rs") => {}
                Ok(entry) => match fs::read_to_string(entry.path()) {
                    Ok(text) => ids.read(&text),
                    Err(_) => ids.complete = false,
                },
                Err(_) => ids.complete = false,
            }
        }
        ids.complete &= !ids.found.is_empty();
        ids
    }

    /// Looks at text and not tokens, which is quicker, and at worst finds an id too many.
    fn read(&mut self, text: &str) {
        self.complete &= !["#[path", "include!", "law as "]
            .iter()
            .any(|sign| text.contains(sign));
        for opening in ["[law(", "::law(", " law(", "main!("] {
            for arguments in text.split(opening).skip(1) {
                let arguments = arguments.split(')').next().unwrap_or_default();
                self.complete &= !arguments.trim_start().starts_with('$');
                let words = arguments.split(|c: char| !c.is_ascii_alphanumeric());
                self.found
                    .extend(words.filter_map(|word| word.parse::<LawId>().ok()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_real_call_of_main_makes_a_suite() {
        let suites = [
            "racelaw::main!();",
            "use racelaw::main; main! { K1 }",
            "racelaw::main!(); {",
        ];
        for text in suites {
            assert!(text_calls_main(text, "racelaw"), "{text}");
        }
        let others = [
            "// racelaw::main!();\nfn main() {}",
            "const HINT: &str = \"racelaw::main!();\";",
            "use racelaw::check; bench::main!();",
        ];
        for text in others {
            assert!(!text_calls_main(text, "racelaw"), "{text}");
        }
    }

    #[test]
    fn an_id_that_a_macro_supplies_makes_the_list_incomplete() {
        let mut ids = Ids {
            found: Vec::new(),
            complete: true,
        };
        ids.read("#[law(K1, once)] fn a() {} #[racelaw::law(\n  P2\n)] fn b() {}");
        assert_eq!(ids.found, ["K1".parse().unwrap(), "P2".parse().unwrap()]);
        assert!(ids.complete);
        ids.read("macro_rules! each { ($id:ident) => { #[law($id)] fn c() {} } }");
        assert!(!ids.complete);
    }
}
