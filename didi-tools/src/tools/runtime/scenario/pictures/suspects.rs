//! The values that are worth tracing to explain a failure.

use crate::{
    format::expression::{self, Expr, Kind, Operator},
    requests::runtime::TraceItem,
    tools::runtime::scenario::{Scenario, report::Report, steps::Step},
};

const MAX_SUSPECTS: usize = 8;

/// The operands of the expression that failed. If none did, those of whatever else the scenario checks.
pub(super) fn suspects(scenario: &Scenario, report: &Report) -> Vec<TraceItem> {
    let of_step = |step: &Step| operands(step.expression.as_deref().unwrap_or_default(), step.context_node.as_deref());
    let mut items = match report.steps.last() {
        Some(last) if last.failure.is_some() => match &last.broken_invariant {
            Some(invariant) => operands(invariant, None),
            None => scenario.steps.get(last.index).map(of_step).unwrap_or_default(),
        },
        _ => Vec::new(),
    };
    if items.is_empty() {
        items.extend(scenario.invariants.iter().flat_map(|invariant| operands(invariant, None)));
        items.extend(scenario.steps.iter().flat_map(of_step));
    }
    let mut distinct = Vec::new();
    for item in items {
        if distinct.len() < MAX_SUSPECTS && !distinct.contains(&item) {
            distinct.push(item);
        }
    }
    distinct
}

fn operands(source: &str, context_node: Option<&str>) -> Vec<TraceItem> {
    let Ok(whole) = expression::parse(source) else { return Vec::new() };
    let mut parts = Vec::new();
    collect_operands(&whole, &mut parts);
    let texts = parts.into_iter().filter_map(|part| source.get(part.span.clone()));
    let item = |text| TraceItem { context_node: context_node.map(Into::into), ..TraceItem::of(text) };
    texts.filter(|text| expression::parse(text).is_ok()).map(item).collect()
}

/// It looks through logic and comparisons, whose results say less than what goes into them.
fn collect_operands<'a>(part: &'a Expr, operands: &mut Vec<&'a Expr>) {
    use Operator::*;
    match &part.kind {
        _ if is_literal(part) => {}
        Kind::Unary(Not, inner) => collect_operands(inner, operands),
        Kind::Binary(
            And | Or | In | NotIn | Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual,
            pair,
        ) => {
            collect_operands(&pair[0], operands);
            collect_operands(&pair[1], operands);
        }
        _ => operands.push(part),
    }
}

fn is_literal(part: &Expr) -> bool {
    match &part.kind {
        Kind::Null | Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) | Kind::Text(_) => true,
        Kind::Unary(_, inner) => is_literal(inner),
        Kind::Array(parts) | Kind::Function(_, parts) => parts.iter().all(is_literal),
        _ => false,
    }
}
