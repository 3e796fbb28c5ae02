//! Canonical JSON, globs and safe paths.

use episode_kernel::json::{JsonFault, MAX_DEPTH, Syntax};
use episode_kernel::text::{is_blank, is_signal_id, safe_path};
use episode_kernel::{Glob, Json};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::world::{json, seeded};

fn fault(text: &str) -> JsonFault {
    text.parse::<Json>().unwrap_err().fault
}

fn values() -> impl Strategy<Value = Json> {
    let text = || vec(any::<char>(), 0..6).prop_map(String::from_iter);
    let scalar = prop_oneof![
        any::<Option<bool>>().prop_map(Json::from),
        any::<i64>().prop_map(Json::from),
        any::<i128>().prop_map(|big| json(&big.to_string())),
        any::<u64>().prop_map(|bits| f64::from_bits(bits).into()),
        (-9999..9999, -25..25).prop_map(|(digits, power)| json(&format!("{digits}e{power}"))),
        text().prop_map(Json::from),
    ];
    scalar.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..5).prop_map(Json::Array),
            vec((text(), inner), 0..5).prop_map(Json::object)
        ]
    })
}

#[test]
fn numbers_have_one_spelling() {
    for (written, canonical) in [
        ("-0", "0"),
        ("1E0", "1.0"),
        ("-0.0", "-0.0"),
        ("1e2", "100.0"),
        ("1e-4", "0.0001"),
        ("0.00001", "1e-05"),
        ("0.0000999", "9.99e-05"),
        ("1e-7", "1e-07"),
        ("1e16", "1e+16"),
        ("15e15", "1.5e+16"),
        ("1e-999", "0.0"),
        ("9999999999999998.0", "9999999999999998.0"),
        ("5e-324", "5e-324"),
        ("1e308", "1e+308"),
        ("2.98023223876953125e-08", "2.9802322387695312e-08"),
        (
            "-123456789012345678901234567890",
            "-123456789012345678901234567890",
        ),
    ] {
        assert_eq!(json(written).canonical(), canonical);
    }
}

#[test]
fn keys_sort_by_code_point_and_the_last_duplicate_wins() {
    let read = json(r#"{"\ud83d\ude00": 1, "\uffff": 2, "b": 3, "a": 4, "b": 5}"#);
    assert_eq!(
        read.canonical(),
        "{\"a\":4,\"b\":5,\"\u{ffff}\":2,\"😀\":1}"
    );
    let listed: Vec<&str> = read
        .as_object()
        .unwrap()
        .listed()
        .map(|(key, _)| key)
        .collect();
    assert_eq!(listed, ["😀", "\u{ffff}", "b", "a"]);
    let strict = Syntax {
        duplicate_keys: false,
        ..Syntax::FILE
    };
    assert_eq!(
        Json::parse_with(br#"[{"a":1,"a":1}]"#, strict)
            .unwrap_err()
            .fault,
        JsonFault::DuplicateKey
    );
}

#[test]
fn only_quotes_backslashes_and_controls_are_escaped() {
    let text = Json::from("\"\\/\u{8}\u{c}\n\r\t\u{1f}\u{7f}\u{2028}é");
    assert_eq!(
        text.canonical(),
        "\"\\\"\\\\/\\b\\f\\n\\r\\t\\u001f\u{7f}\u{2028}é\""
    );
}

#[test]
fn what_is_not_json_is_refused_with_its_place() {
    for text in ["01", "1.", "[1 2]", "{} x", ""] {
        assert!(matches!(fault(text), JsonFault::Expected(_)), "{text}");
    }
    for text in [r#""\u+123""#, r#""C:\Users""#, r##""\#""##] {
        assert_eq!(fault(text), JsonFault::Escape);
    }
    for (text, habit) in [
        ("[1,]", "a comma before a closing bracket"),
        ("{\"a\": 1,\n}", "a comma before a closing bracket"),
        ("NaN", "`NaN`"),
        ("[Infinity]", "`Infinity`"),
        ("-Infinity", "`Infinity`"),
        ("// note\n{}", "a comment"),
        ("{\"a\": 1 # note\n}", "a comment"),
        ("```json\n{}\n```", "a Markdown fence"),
    ] {
        assert_eq!(fault(text), JsonFault::Foreign(habit));
    }
    assert_eq!(
        fault("\n"),
        JsonFault::Expected("a value, but the text ends")
    );
    assert_eq!(fault("1e999"), JsonFault::Overflow);
    for text in [r#""\ud800""#, r#""\udc00\ud800""#, r#""\ud800\u0041""#] {
        assert_eq!(fault(text), JsonFault::Surrogate);
    }
    assert_eq!(
        "{\n  a".parse::<Json>().unwrap_err().to_string(),
        "expected a key in double quotes at line 2, column 3"
    );
}

#[test]
fn nesting_stops_at_the_limit() {
    json(&("[".repeat(MAX_DEPTH) + &"]".repeat(MAX_DEPTH)));
    assert_eq!(fault(&"[".repeat(1_000_000)), JsonFault::TooDeep(MAX_DEPTH));
}

#[test]
fn files_are_indented_by_two_with_a_final_newline() {
    assert_eq!(
        json(r#"{"b":[1,{}],"a":[]}"#).pretty(),
        "{\n  \"a\": [],\n  \"b\": [\n    1,\n    {}\n  ]\n}\n"
    );
}

#[test]
fn either_form_reads_back_as_the_same_value() {
    let property = |value: Json| {
        for written in [
            value.canonical(),
            value.pretty(),
            format!("\u{feff}{}", value.pretty().replace('\n', "\r\n")),
        ] {
            prop_assert_eq!(&json(&written), &value);
            prop_assert_eq!(json(&written).canonical(), value.canonical());
        }
        Ok(())
    };
    seeded(500).run(&values(), property).unwrap();
}

#[test]
fn a_character_is_spelled_alike_wherever_it_stands_in_a_string() {
    for letter in '\0'..='\u{100}' {
        let alone = Json::from(letter.to_string()).canonical();
        let spelling = &alone[1..alone.len() - 1];
        let escaped = matches!(letter, ..' ' | '"' | '\\');
        assert_eq!(spelling.starts_with('\\'), escaped, "{letter:?}");
        for at in 0..17 {
            let around = |middle: &str| format!("{}{middle}{}", "a".repeat(at), "é".repeat(8));
            let text = Json::from(around(&letter.to_string()));
            assert_eq!(text.canonical(), format!("\"{}\"", around(spelling)));
            assert_eq!(json(&text.canonical()), text);
        }
    }
}

#[test]
fn a_damaged_document_is_read_or_refused_but_never_panics() {
    let property = |(value, at, byte): (Json, prop::sample::Index, u8)| {
        let mut bytes = value.canonical().into_bytes();
        let at = at.index(bytes.len());
        bytes[at] = byte;
        for read in [Json::parse(&bytes), Json::parse(&bytes[..at])]
            .into_iter()
            .flatten()
        {
            prop_assert_eq!(json(&read.canonical()), read);
        }
        Ok(())
    };
    seeded(1000)
        .run(
            &(values(), any::<prop::sample::Index>(), any::<u8>()),
            property,
        )
        .unwrap();
}

#[test]
fn a_glob_matches_whole_paths_and_its_star_crosses_folders() {
    for (pattern, path, matches) in [
        ("*.py", "a/b.py", true),
        ("*.py", "b.pyc", false),
        ("*.PY", "b.py", false),
        ("a/**/c", "a/c", false),
        ("?", "é", true),
        ("[a-c]x", "bx", true),
        ("[!a-c]x", "bx", false),
        ("[]]", "]", true),
        ("[a-]", "-", true),
        ("a[", "a[", true),
        ("*a*a*a*a*a*a*a*b", &"a".repeat(500), false),
    ] {
        assert_eq!(
            Glob::new(pattern).matches(path),
            matches,
            "{pattern} on {path}"
        );
    }
}

#[test]
fn a_safe_path_stays_inside_its_root() {
    assert_eq!(safe_path("./a\\b//c/").as_deref(), Some("a/b/c"));
    for path in [
        "",
        ".",
        "/a",
        "\\a",
        "c:x",
        "./c:x",
        "a/../b",
        "a\0",
        &"n".repeat(256),
        &"a/".repeat(600),
    ] {
        assert_eq!(safe_path(path), None, "{path}");
    }
    assert!(is_blank(" \u{a0}\u{1f}\n") && !is_blank("\u{200b}"));
    assert!(
        is_signal_id("a_1")
            && !is_signal_id("a\n")
            && !is_signal_id("1a")
            && !is_signal_id(&"a".repeat(65))
    );
}
