//! From the read-only subset of GDScript to what the debugger's evaluator reads.

use std::ops::Range;

use didi_core::{Error, Result};

use crate::format::{
    Variant,
    expression::{Expr, Kind, Operator, allowed, parse},
    splice,
};

/// Refuses what might not only read, and spells out `$Path` and `%Name`.
pub(super) fn translate(source: &str) -> Result<String> {
    let mut nodes = Vec::new();
    find_nodes(&parse(source)?, &mut nodes)?;
    Ok(splice(source, nodes))
}

fn find_nodes(expr: &Expr, nodes: &mut Vec<(Range<usize>, String)>) -> Result<()> {
    let parts: Vec<&Expr> = match &expr.kind {
        Kind::Node(path) => {
            nodes.push((expr.span.clone(), format!("get_node({})", Variant::String(path.into()))));
            return Ok(());
        }
        Kind::Method(_, name, _) if !allowed::lists(allowed::EVERYDAY_METHODS, name) => {
            let error = Error::invalid("expression", format!("`{name:.64}()` is not known to only read."));
            return Err(error.suggesting(name, allowed::EVERYDAY_METHODS.split(' ')));
        }
        Kind::Binary(Operator::Is, _) => {
            return Err(Error::invalid("expression", "The debugger has no `is`. Use is_class()."));
        }
        Kind::Array(parts) | Kind::Function(_, parts) => parts.iter().collect(),
        Kind::Dictionary(pairs) => pairs.iter().flatten().collect(),
        Kind::Member(part, _) | Kind::Unary(_, part) => vec![part],
        Kind::Index(parts) | Kind::Binary(_, parts) => parts.iter().collect(),
        Kind::Method(receiver, _, arguments) => [&**receiver].into_iter().chain(arguments).collect(),
        Kind::Choice(parts) => parts.iter().collect(),
        Kind::Null | Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Text(_) | Kind::Name(_) => Vec::new(),
    };
    parts.into_iter().try_for_each(|part| find_nodes(part, nodes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn node_paths_become_calls_and_strings_stay() {
        let translated = translate(r#"[$A/B.x % 2, %Bar, $"a b", '$C']"#).unwrap();
        assert_eq!(translated, r#"[get_node("A/B").x % 2, get_node("%Bar"), get_node("a b"), '$C']"#);
    }
}
