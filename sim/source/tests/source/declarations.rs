use crate::*;

#[test]
fn a_variant_that_is_only_matched_is_not_constructed() {
    let code = source(
        "enum Code { A, B(u8), C { n: u8 }, D, E, F, #[cfg(test)] G }
         use Code::*; use Code::B as Bee;
         impl Code { fn c() -> Self { Self::C { n: 1 } } }
         fn f(c: Code) { Code::A; x.map(Bee); D; match c { Code::E | F => {} } matches!(c, Code::E if ok); Other::E; }",
    );
    assert_eq!(
        code.variants("Code").unwrap().names(),
        ["A", "B", "C", "D", "E", "F"]
    );
    code.constructed("Code")
        .unwrap()
        .assert_exactly(["A", "B", "C", "D"]);
    code.fields("Code::C").unwrap().assert_exactly(["n"]);
}

#[test]
fn methods_are_listed_by_trait_impl_or_type() {
    let code = source(
        "trait Kernel { fn start(&self); fn step(&self) { fn nested() {} } }
         struct Real<R>(R);
         impl<R> Kernel for Real<R> { fn start(&self) {} }
         impl<R> Real<R> { fn new() {} }",
    );
    assert_eq!(code.methods("Kernel").unwrap().names(), ["start", "step"]);
    assert_eq!(code.methods("Kernel for Real").unwrap().names(), ["start"]);
    assert_eq!(code.methods("impl Real").unwrap().names(), ["new"]);
    assert_eq!(code.methods("Real").unwrap().names(), ["start", "new"]);
}

#[test]
fn a_macro_among_methods_is_refused() {
    assert!(error(source("trait T { fn a(); more!(); }").methods("T")).contains("`more!`"));
    assert!(error(source("struct S; implement!(S);").methods("S")).contains("`implement!`"));
}

#[test]
fn two_items_of_one_name_need_a_module() {
    let code = files(&[("a.rs", "enum E { A }"), ("b.rs", "enum E { B }")]);
    assert!(error(code.variants("E")).contains("src/a.rs:1, src/b.rs:1"));
    code.variants("b::E").unwrap().assert_exactly(["B"]);
}
