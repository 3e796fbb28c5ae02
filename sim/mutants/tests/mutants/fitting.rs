use racelaw_mutants::Placement;

use crate::*;

const CODE: &str = r#"
const LIMIT: u32 = 3;
#[derive(Debug, PartialEq)]
struct Bank {
    /// The é total.
    total: u32,
}
impl Bank {
    fn pay(&mut self, n: u32) -> u32 {
        // check(n);
        check(
            n,
        );
        if n > LIMIT { log("big"); return 0; }
        log("paid");
        2 * n
    }
}
#[cfg(test)]
mod tests { fn pay() { check(n); } }
"#;

/// The mutated file with its spacing removed, and where it is built.
fn fit(edit: &str) -> Result<(String, Placement), String> {
    let root = tempfile::tempdir().unwrap();
    write(root.path(), "Cargo.toml", "");
    write(root.path(), "src/lib.rs", CODE);
    write(root.path(), "prompt.md", "one\r\ntwo\r\n");
    write(root.path(), "vendor/Cargo.toml", "");
    write(root.path(), "vendor/lib.rs", CODE);
    std::os::unix::fs::symlink("src", root.path().join("link")).unwrap();
    write(
        root.path(),
        "mutants/m.toml",
        &format!("format = 1\nsource = 'src'\n[m]\nlaws = ['B1']\n{edit}"),
    );
    let mut plan = plan(root.path());
    plan.check_syntax(0);
    if let Some(misfit) = plan.take_misfit(0) {
        return Err(misfit.to_string());
    }
    let text = plan.mutated(0).into_values().next().unwrap();
    let line_of_tests = |text: &str| text.lines().position(|line| line.starts_with("mod tests"));
    assert!(
        line_of_tests(&text).is_none_or(|line| Some(line) == line_of_tests(CODE)),
        "{text}"
    );
    Ok((
        text.split_whitespace().collect(),
        plan.placement(0).unwrap(),
    ))
}

#[test]
fn each_edit_makes_its_change_and_moves_no_line() {
    for (edit, expected) in [
        ("replace = 'check(n);'\nwith = ''", "//check(n);if"),
        (
            "in = 'Bank::pay'\nreplace = 'if n > LIMIT { ... }'\nwith = 'a();'",
            ");a();log",
        ),
        (
            "replace = 'check(...); ... log(\"paid\");'\nwith = \"\"\"f(\"a\nb\"); // c\ng();\"\"\"",
            "f(\"a\\nb\");g();2*n",
        ),
        (
            "replace = 'check(n)'\nwith = 'twice($old, $old)'",
            "twice(check(n,),check(n,));",
        ),
        ("replace = '2'\nwith = '1 + 1'", "(1+1)*n"),
        ("replace = 'n > LIMIT'\nwith = '!$old'", "if!(n>LIMIT){"),
        (
            "after = 'log(...);'\nnth = 2\ninsert = 'x();'",
            "log(\"paid\");x();",
        ),
        ("before = 'return'\ninsert = 'x();'", "x();return0"),
        ("in = 'pay'\ninsert = 'x();'", "u32{x();//check"),
        ("in = 'pay'\nbody = '7'", "->u32{7}}"),
        (
            "in = 'Bank'\nreplace = '{ total: u32 }'\nwith = ';'",
            "structBank;impl",
        ),
        ("remove = 'Bank::total'", "structBank{}"),
        ("add = 'fn new() {}'\nto = 'impl Bank'", "2*n}fnnew(){}}"),
        (
            "add = 'static N: u8 = 0;'\nbeside = 'pay'",
            "}}staticN:u8=0;",
        ),
        (
            "source = 'prompt.md'\nreplace = \"one\\ntwo\"\nwith = 'three'",
            "three",
        ),
    ] {
        let (text, _) = fit(edit).unwrap();
        assert!(text.contains(expected), "{edit}\n{text}");
    }
}

#[test]
fn an_edit_that_does_not_fit_exactly_once_says_why() {
    for (edit, cause) in [
        (
            "in = 'pay'\nreplace = 'gone()'\nwith = ''",
            "`gone()` does not occur in `pay` at src/lib.rs:9",
        ),
        (
            "replace = 'log(...)'\nwith = 'x'",
            "occurs at src/lib.rs:14, src/lib.rs:15",
        ),
        (
            "replace = 'log(...)'\nnth = 3\nwith = 'x'",
            "occurs 2 times",
        ),
        (
            "in = 'paid'\nbody = '1'",
            "there is no function with a body `paid` in src",
        ),
        ("replace = 'check(n'\nwith = ''", "`replace` has a bracket"),
        ("replace = 'check ...'\nwith = ''", "ends with `...`"),
        ("replace = '2 * n'\nwith = '2*n'", "changes nothing"),
        ("replace = '2 * n'\nwith = '$old'", "changes nothing"),
        (
            "replace = '2 * n'\nwith = 'let'",
            "src/lib.rs:17: not valid Rust",
        ),
        (
            "in = 'pay'\nbody = '1'\n[[m.also]]\nreplace = '2'\nwith = '3'",
            "overlap at src/lib.rs:16",
        ),
        ("add = 'n: u8'\nto = 'Bank'", "`init` goes with"),
        ("source = 'gone'\nremove = 'pay'", "cannot read gone"),
        (
            "source = 'vendor'\nremove = 'pay'",
            "not a plain file of a member",
        ),
        (
            "source = 'link'\nremove = 'pay'",
            "not a plain file of a member",
        ),
    ] {
        let error = fit(edit).unwrap_err();
        assert!(
            error.starts_with("mutants/m.toml:3: mutant `m` does not fit") && error.contains(cause),
            "{error}"
        );
    }
}

#[test]
fn what_could_act_while_inactive_is_built_alone() {
    for edit in [
        "in = 'LIMIT'\nreplace = '3'\nwith = '4'",
        "add = 'impl Drop for Bank { fn drop(&mut self) {} }'",
        "add = 'fn check(n: u32) {}'",
        "add = 'use other::*;'",
        "add = '#[law(B9)] fn extra() {}'",
        "add = 'n: u8'\nto = 'Bank'\ninit = '0'",
        "in = 'pay'\nbody = '1'\nalone = true",
        "in = 'pay'\nbody = 'lent()'\n[other]\nlaws = ['B1']\nadd = 'fn lent() {}'",
    ] {
        assert!(
            matches!(fit(edit).unwrap().1, Placement::Alone(_)),
            "{edit}"
        );
    }
}
