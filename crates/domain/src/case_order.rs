/// The case of a cell's trial number `ordinal`. Each pass over the cases is a fresh shuffle, so cases are
/// spread evenly, and the order depends on the seed alone, so it is the same in every cell.
///
/// This is the swap-or-not shuffle (Hoang, Morris and Rogaway, 2012), which gives one position of a
/// permutation without building the rest.
pub fn case_at(seed: u64, ordinal: u64, cases: usize) -> usize {
    const ROUNDS: u64 = 128;
    let cases = cases as u64;
    if cases <= 1 {
        return 0;
    }
    let pass_key = mix(mix(seed) ^ (ordinal / cases));
    (0..ROUNDS).fold(ordinal % cases, |position, round| {
        let round_key = mix(pass_key.wrapping_add(round));
        let partner = (round_key % cases + cases - position) % cases;
        if mix(round_key ^ position.max(partner)) & 1 == 1 { partner } else { position }
    }) as usize
}

/// SplitMix64. A library generator may change its stream between versions, and a resumed run must not.
fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ (value >> 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pass(seed: u64, pass: u64, cases: usize) -> Vec<usize> {
        (0..cases as u64).map(|step| case_at(seed, pass * cases as u64 + step, cases)).collect()
    }

    #[test]
    fn every_pass_deals_every_case_once() {
        for cases in [1, 2, 3, 10, 97] {
            for number in 0..3 {
                let mut order = pass(7, number, cases);
                order.sort_unstable();
                assert_eq!(order, Vec::from_iter(0..cases));
            }
        }
    }

    #[test]
    fn passes_and_seeds_differ() {
        assert_ne!(pass(7, 0, 20), pass(7, 1, 20));
        assert_ne!(pass(7, 0, 20), pass(8, 0, 20));
    }

    #[test]
    fn no_case_is_favoured_to_come_first() {
        let mut first = [0; 5];
        (0..5000).for_each(|seed| first[case_at(seed, 0, 5)] += 1);
        assert!(first.iter().all(|count| (900..1100).contains(count)), "{first:?}");
    }
}
