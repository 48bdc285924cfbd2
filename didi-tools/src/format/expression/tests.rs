use proptest::prelude::*;

use super::*;

fn parts(expression: &Expr) -> Vec<&Expr> {
    match &expression.kind {
        Kind::Array(items) | Kind::Function(_, items) => items.iter().collect(),
        Kind::Dictionary(entries) => entries.iter().flatten().collect(),
        Kind::Member(base, _) | Kind::Unary(_, base) => vec![base],
        Kind::Method(base, _, arguments) => [&**base].into_iter().chain(arguments).collect(),
        Kind::Index(pair) | Kind::Binary(_, pair) => pair.iter().collect(),
        Kind::Choice(all) => all.iter().collect(),
        _ => Vec::new(),
    }
}

fn is_sound(source: &str, expression: &Expr) -> bool {
    let is_allowed = match &expression.kind {
        Kind::Function(name, _) => allowed::lists(allowed::FUNCTIONS, name) || name == allowed::IS_VALID,
        Kind::Method(_, name, _) => name.chars().all(cursor::is_in_word),
        _ => true,
    };
    is_allowed
        && source.get(expression.span.clone()).is_some()
        && parts(expression).iter().all(|part| is_sound(source, part))
}

#[test]
fn operators_bind_as_in_gdscript() {
    for (source, operands) in [
        ("1 + 2 * 3", vec!["1", "2 * 3"]),
        ("1 - 2 - 3", vec!["1 - 2", "3"]),
        ("-2 ** 2", vec!["2 ** 2"]),
        ("not a == b", vec!["a == b"]),
        ("a or b and c", vec!["a", "b and c"]),
        ("a & 1 == 1", vec!["a & 1", "1"]),
        ("a<<1<b", vec!["a<<1", "b"]),
        ("a.b is C.D == e", vec!["a.b is C.D", "e"]),
        ("not a is Vector2", vec!["a is Vector2"]),
        ("island is not int and b", vec!["island is not int", "b"]),
        ("notes not in index", vec!["notes", "index"]),
        ("%A.x % 2", vec!["%A.x", "2"]),
        ("$A/B.x/2e-1", vec!["$A/B.x", "2e-1"]),
        ("a if b else c if d else e", vec!["a", "b", "c if d else e"]),
    ] {
        let whole = parse(source).unwrap();
        assert_eq!(Vec::from_iter(parts(&whole).iter().map(|part| &source[part.span.clone()])), operands);
    }
}

#[test]
fn deep_and_long_sources_are_refused() {
    for source in
        ["(".repeat(2000), "-".repeat(2000) + "1", "a.b".to_owned() + &".c".repeat(1000), "1+".repeat(1000) + "1"]
    {
        assert!(parse(&source).unwrap_err().to_string().contains("too deeply"));
    }
    assert!(parse(&"1".repeat(5000)).unwrap_err().to_string().contains("4096 bytes"));
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn whatever_parses_calls_only_what_is_allowed(
        source in r#"(node|get|call|free|size|abs|load|if|else|not|in|is|Vector2|UP|é|\\u|[0-9e_]|[-+*%$&^=<.,:'"()\[\]{} ]|\PC){0,12}"#
    ) {
        prop_assert!(parse(&source).map_or(true, |whole| is_sound(&source, &whole)));
    }
}

#[test]
fn a_const_mark_counts_only_where_it_is_trusted() {
    let reads = |lineage: &str, name, is_const, is_in_core| {
        let lineage = &Vec::from_iter(lineage.split(' ').map(String::from));
        let method = allowed::EngineMethod { lineage, name, is_const, returns_value: true, is_in_core };
        method.verdict() == allowed::Verdict::Reads
    };
    assert!(reads("Image Resource Object", "get_pixel", true, true));
    assert!(reads("CharacterBody3D Node Object", "get_slide_collision", false, true));
    assert!(!reads("CharacterBody3D Node Object", "move_and_slide", false, true));
    assert!(!reads("Image Resource Object", "save_png", true, true));
    assert!(!reads("FileAccess Object", "get_line", true, true));
    assert!(!reads("Terrain3D Node Object", "get_height", true, false));
}
