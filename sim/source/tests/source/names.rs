use crate::*;

#[test]
fn a_launch_is_found_under_any_name() {
    let code = files(&[
        (
            "plain.rs",
            "use std::process::Command; fn f() { Command::new(x); }",
        ),
        (
            "plain/child.rs",
            "use super::*; fn f() { Command::new(x); }",
        ),
        (
            "renamed.rs",
            "use std::{process::{self as p}}; fn f() { p::Command::new(x); }",
        ),
        (
            "glob.rs",
            "use std::process::*; fn f() { Command::new(x); }",
        ),
        ("system.rs", "fn f() { libc::execvp(x); }"),
        (
            "flags.rs",
            "use clap::Command; fn f() { Command::new(x); std::process::exit(1) }",
        ),
    ]);
    let expected = [
        "src/plain.rs",
        "src/plain/child.rs",
        "src/renamed.rs",
        "src/glob.rs",
        "src/system.rs",
    ];
    code.process_launches()
        .unwrap()
        .assert_only_in_files(expected);
}

#[test]
fn a_mention_is_found_through_a_reexport() {
    let code = files(&[
        ("lib.rs", "pub struct Builder; pub use Builder as Maker;"),
        ("user.rs", "fn f() { crate::Maker::new(); }"),
        ("clean.rs", "/// Builder\nfn f(b: Builders) {}"),
    ]);
    code.mentions("Builder")
        .unwrap()
        .assert_only_in_files(["src/lib.rs", "src/user.rs"]);
    code.only("src/clean.rs")
        .unwrap()
        .mentions("Builder")
        .unwrap()
        .assert_none();
    code.except("./src/lib.rs")
        .unwrap()
        .mentions("Builder")
        .unwrap()
        .assert_count(1);
}

#[test]
fn a_word_is_matched_whole_in_any_case() {
    let code = source(
        "struct OrsId; const ORS_V1: u8 = 0; fn errors(colors: u8, to_ors2: u8) { m!(=> ors) }",
    );
    code.identifiers_with_word("ors")
        .unwrap()
        .assert_exactly(["OrsId", "ORS_V1", "to_ors2", "ors"]);
}

#[test]
fn strings_and_attribute_arguments_leave_out_docs() {
    let code = source(
        "/// K_DOC\n#[law(K1, once)] #[error(\"K_A\")] fn a() { m!(=> \"K_B\"); \"other\"; } #[racelaw::law(K2)] fn b() {}",
    );
    code.strings()
        .unwrap()
        .starting_with("K_")
        .assert_exactly(["K_A", "K_B"]);
    code.attribute_arguments("law")
        .unwrap()
        .assert_exactly(["K1", "K2"]);
}
