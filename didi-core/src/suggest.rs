/// No real name is longer, and the comparison is quadratic.
const LONGEST_NAME: usize = 256;

/// The candidate that `given` most plausibly misspells, abbreviates or pads.
///
/// ```
/// assert_eq!(didi_core::closest("postion", ["position", "rotation"]), Some("position"));
/// assert_eq!(didi_core::closest("banana", ["position", "rotation"]), None);
/// ```
pub fn closest<S: AsRef<str>>(given: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    if given.len() > LONGEST_NAME {
        return None;
    }
    let given = given.to_lowercase();
    let typos_allowed = (given.chars().count() / 3).max(1);
    let rank = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let distance = strsim::osa_distance(&given, &candidate);
        let is_typo = distance <= typos_allowed;
        let overlaps =
            given.len().min(candidate.len()) >= 3 && (candidate.contains(&given) || given.contains(&candidate));
        (is_typo || overlaps).then_some((!is_typo, distance))
    };
    let ranked = candidates.into_iter().filter_map(|candidate| Some((rank(candidate.as_ref())?, candidate)));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, candidate)| candidate)
}
