use crate::*;

#[test]
fn comments_docs_strings_and_test_code_are_not_code() {
    let code = files(&[
        (
            "lib.rs",
            r#"
            /// go()
            fn go() {}
            fn real() { go(); /* go() */ let _ = "go()"; go_on(); #[cfg(test)] go(); }
            #[cfg(not(test))] fn shipped() { go() }
            #[cfg(any(test, unix))] fn maybe() { go() }
            #[cfg(all(unix, test))] fn helper() { go() }
            #[test] fn t() { go() }
            #[cfg(test)] mod inline { fn t() { go() } }
            #[cfg(test)] mod tests;"#,
        ),
        ("tests.rs", "fn t() { go() }"),
        ("tests/more.rs", "fn t() { go() }"),
    ]);
    code.calls("go")
        .unwrap()
        .assert_only_in(["real", "shipped", "maybe"])
        .assert_count(3);
}

#[test]
fn a_bom_and_crlf_change_no_line() {
    let code = source("\u{feff}// é\r\nfn go() {}\r\nfn a() {\r\n go() }\r\n");
    assert_eq!(code.calls("go").unwrap().iter().next().unwrap().line, 4);
}

#[test]
fn every_query_refuses_a_name_that_is_absent() {
    let code = source("struct S { a: u8 } fn f(s: S) { s.a.lock(); }");
    let queries = [
        code.calls("gone"),
        code.variants("gone"),
        code.fields("gone"),
        code.methods("gone"),
        code.methods("gone for S"),
        code.constructed("gone"),
        code.mentions("gone"),
        code.locks("gone"),
        code.held_across("gone", "f"),
        code.held_across("a", "gone"),
        code.literal_arguments("gone", 0),
        code.literal_fields("S", "gone"),
        code.literal_results("gone"),
        code.attribute_arguments("gone"),
    ];
    for query in queries {
        assert!(error(query).contains("gone"));
    }
    for view in [
        code.only("src/gone.rs"),
        code.except("src/gone.rs"),
        code.inside("gone"),
    ] {
        assert!(error(view).contains("gone"));
    }
}

#[test]
fn code_that_cannot_be_read_is_refused_with_its_line() {
    let refusal = |text: &str| error(try_files(&[("lib.rs", text)]));
    assert!(refusal("\nfn f( {").starts_with("src/lib.rs:2: not valid Rust"));
    assert!(refusal("\n\nfn 1() {}").starts_with("src/lib.rs:3: not valid Rust"));
    assert!(refusal("include!(\"x.in\");").contains("was not read"));
    assert!(refusal("#[path = \"../x.rs\"] mod x;").contains("was not read"));
    assert!(
        refusal(&format!(
            "fn f() {{ {}{} }}",
            "(".repeat(5000),
            ")".repeat(5000)
        ))
        .contains("limit of 64")
    );
    assert!(refusal(&" ".repeat(5 << 20)).contains("larger than"));
}

#[test]
fn a_chain_of_any_kind_is_read_or_refused_and_never_overflows_a_main_threads_stack() {
    let chains = [
        ("", "!", "f()", ""),
        ("", "& ", "f()", ""),
        ("", "|| ", "f()", ""),
        ("", "return ", "f()", ""),
        ("", "a = ", "f()", ""),
        ("", "if a {} else ", "{ f() }", ""),
        ("f()", "", "", " + 1"),
        ("f()", "", "", ".a()"),
        ("f()", "", "", "()"),
        ("f()", "", "", "?"),
        ("f() as ", "Map<K, ", "T", ">"),
        ("f() as ", "&", "T", ""),
        ("f() as ", "fn() -> ", "T", ""),
    ];
    let check = move || {
        for (start, before, middle, after) in chains {
            let read = |n: usize| {
                let chain = [start, &before.repeat(n), middle, &after.repeat(n)].concat();
                let code = try_files(&[("lib.rs", &format!("fn f() {{ a.lock(); {chain} }}"))])?;
                code.held_across("a", "f")
            };
            let longest = (1..20)
                .map(|step| 1000 / step - 5)
                .find(|&n| read(n).is_ok());
            assert!(longest.is_some(), "{before}{after}");
            assert!(
                error(read(20_000)).contains("limit of 1000"),
                "{before}{after}"
            );
        }
    };
    let main_sized = std::thread::Builder::new().stack_size(8 << 20);
    main_sized.spawn(check).unwrap().join().unwrap();
}

#[test]
fn many_items_doc_lines_or_elements_in_a_row_are_no_chain() {
    let text = [
        "//! A line.\n".repeat(1100),
        "#[inline] fn f() -> Vec<u8> { 1 }".repeat(1100),
        format!("const ALL: T = [{}];", "-A << 1,".repeat(1100)),
    ];
    source(&text.concat()).calls("f").unwrap().assert_none();
}

#[test]
fn the_deepest_nesting_allowed_fits_a_test_thread() {
    let code = source(&format!(
        "fn f() {{ {}f(){} }}",
        "(".repeat(62),
        ")".repeat(62)
    ));
    code.calls("f").unwrap().assert_count(1);
}

#[test]
#[should_panic(
    expected = "the calls of `go` are not as expected\n  unexpected  `go` at src/lib.rs:2 in S::b\n  none in     `a`"
)]
fn a_failed_assertion_gives_file_line_and_function() {
    source("fn go() {} fn a() {}\nimpl S { fn b() { go() } }")
        .calls("go")
        .unwrap()
        .assert_only_in(["a"]);
}
