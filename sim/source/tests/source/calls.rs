use crate::*;

const REFUSAL: &str = "pub struct Refusal { code: &'static str } impl Refusal { pub fn new(code: &str) -> Self { todo!() } }";

fn codes(user: &str) -> Result<racelaw_source::Findings, SourceError> {
    let reexport = "pub use crate::Refusal as No; pub type Denial = crate::Refusal;";
    files(&[
        ("lib.rs", REFUSAL),
        ("names.rs", reexport),
        ("user.rs", user),
    ])
    .literal_arguments("Refusal::new", 0)
}

#[test]
fn literals_are_found_through_aliases_and_macros() {
    let user = r#"
        use crate::Refusal as R;
        use crate::names::{Denial, No as Never};
        fn f() {
            R::new("A"); Never::new("B".into()); Denial::new(if x { "C" } else { "D" });
            assert!(ok, "{}", <R>::new("E"));
            json!({"a": [null, {"b": R::new("F")}]});
            vec![R::new("G"); 2];
            Other::new("no"); Refusals::new("no");
        }
        impl R { fn g() { Self::new("H"); } }"#;
    assert_eq!(
        codes(user).unwrap().names(),
        ["A", "B", "C", "D", "E", "F", "G", "H"]
    );
}

#[test]
fn a_computed_argument_is_refused() {
    for call in [
        "Refusal::new(code)",
        "Refusal::new(concat!(\"A\", \"B\"))",
        "Refusal::new(&format!(\"A\"))",
        "x.map(Refusal::new)",
    ] {
        let refusal = error(codes(&format!("fn f() {{\n{call}; }}")));
        assert_eq!(
            refusal,
            "src/user.rs:2: argument 0 of `Refusal::new` is computed, where a literal is required"
        );
    }
}

#[test]
fn a_macro_that_cannot_be_read_is_refused_only_if_it_may_matter() {
    assert!(
        error(codes(
            "macro_rules! no { ($c:expr) => { Refusal::new($c) } }"
        ))
        .contains("cannot be read")
    );
    assert!(
        error(codes("fn f() { select! { a = b => Refusal::new(\"A\") } }")).contains("`select!`")
    );
    codes("fn f() { select! { a = b => c } }")
        .unwrap()
        .assert_none();
}

#[test]
fn a_macro_defined_out_of_view_cannot_hide_a_call() {
    let code = source(
        "fn go() {} macro_rules! a { () => { go() } } macro_rules! b { () => { a!() } } fn f() { b!(); }",
    );
    assert!(error(code.inside("f").unwrap().calls("go")).contains("`b!`"));
}

#[test]
fn a_variable_is_not_the_function_of_its_name() {
    let code = source(
        "use crate::go as went; fn go() {}
         fn a(go: u8) { use_it(go) } fn b() { let go = go; go() } fn c() { { let go = 1; } went() }",
    );
    code.calls("go")
        .unwrap()
        .assert_only_in(["b", "c"])
        .assert_count(2);
}

#[test]
fn a_method_call_counts_unless_it_is_surely_another() {
    let code = source(
        "struct A; struct B;
         impl A { fn close(&self, why: &str) {} fn own(&self) { self.close(\"x\") } }
         impl B { fn close(&self) {} fn other(&self) { self.close(); B::close(self) } }
         fn unknown(it: T) { it.close(\"y\"); A::close(it, \"z\") }",
    );
    code.calls("A::close")
        .unwrap()
        .assert_only_in(["A::own", "unknown"]);
    code.literal_arguments("A::close", 0)
        .unwrap()
        .assert_exactly(["x", "y", "z"]);
}

#[test]
fn results_and_fields_must_be_literal_too() {
    let code = source(
        r#"const STATES: [&str; 2] = ["a", "b"];
        fn name(c: C) -> &str { if c.odd() { return "odd"; } match c { C::A => "A", C::B => { "B" } } }
        fn made(c: C) -> &str { match c { C::A => "A", C::Other(text) => text } }
        struct S { code: u8, n: u8 }
        fn f(s: S) { S { code: 1, n }; s.code = 2; }"#,
    );
    assert_eq!(code.literal_results("STATES").unwrap().names(), ["a", "b"]);
    assert_eq!(
        code.literal_results("name").unwrap().names(),
        ["odd", "A", "B"]
    );
    assert!(error(code.literal_results("made")).starts_with("src/lib.rs:3:"));
    code.literal_fields("S", "code")
        .unwrap()
        .assert_exactly(["1", "2"]);
    assert!(error(code.literal_fields("S", "n")).contains("computed"));
}

#[test]
fn every_way_to_write_to_a_field_makes_it_computed() {
    for write in [
        "s.code -= 1",
        "s.code |= 1",
        "swap(&mut s.code, n)",
        "s.code = 'a: { break 'a n; 1 }",
    ] {
        let code = source(&format!("struct S {{ code: u8 }} fn f() {{ {write}; }}"));
        assert!(
            error(code.literal_fields("S", "code")).contains("computed"),
            "{write}"
        );
    }
}

#[test]
fn a_long_chain_of_renames_is_followed_and_a_tangle_is_refused() {
    let renames: String = (0..20)
        .map(|n| format!("use self::go{n} as go{};", n + 1))
        .collect();
    let code = source(&format!("fn go0() {{}} {renames} fn f() {{ go20() }}"));
    code.calls("go0").unwrap().assert_only_in(["f"]);

    let tangle: String = (0..12).map(|n| format!("use a::b{n} as a;")).collect();
    assert!(error(try_files(&[("lib.rs", &tangle)])).contains("more meanings than the limit"));
}
