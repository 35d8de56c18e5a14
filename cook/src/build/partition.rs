//! Parts a list in two, in blocks (Edelkamp and Weiß 2016): no branch waits on a test, and only strays move.

const BLOCK: usize = 32;

/// Moves the items that are left to the front, and returns how many they are.
#[inline]
pub fn partition<T>(items: &mut [T], is_left: impl Fn(&T) -> bool) -> usize {
    let lefts = |run: &[T]| run.iter().rev().fold(0u64, |bits, item| bits + bits + u64::from(is_left(item)));
    // A bit for each item on the wrong side, in the first and the last block of `start..end`.
    let (mut start, mut end, mut strays) = (0, items.len(), [0; 2]);
    while end - start >= 2 * BLOCK {
        if strays[0] == 0 {
            strays[0] = lefts(&items[start..][..BLOCK]) ^ ((1 << BLOCK) - 1);
        }
        if strays[1] == 0 {
            strays[1] = lefts(&items[end - BLOCK..][..BLOCK]);
        }
        exchange(items, [start, end - BLOCK], &mut strays);
        start += if strays[0] == 0 { BLOCK } else { 0 };
        end -= if strays[1] == 0 { BLOCK } else { 0 };
    }
    let rest = lefts(&items[start..end]);
    let front = (1 << rest.count_ones()) - 1;
    exchange(items, [start; 2], &mut [front & !rest, rest & !front]);
    start + rest.count_ones() as usize
}

/// Swaps strays in pairs, until one side has none left.
#[inline]
fn exchange<T>(items: &mut [T], starts: [usize; 2], [low, high]: &mut [u64; 2]) {
    while *low != 0 && *high != 0 {
        items.swap(starts[0] + low.trailing_zeros() as usize, starts[1] + high.trailing_zeros() as usize);
        (*low, *high) = (*low & (*low - 1), *high & (*high - 1));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_item_and_puts_each_on_its_side() {
        let mut rng = fastrand::Rng::with_seed(1);
        for len in 0..300 {
            for below in [0, 1, len / 2, len - len / 8, len] {
                let mut items = Vec::from_iter(0..len);
                rng.shuffle(&mut items);
                assert_eq!(partition(&mut items, |&item| item < below), below.min(len));
                assert!(items[..below.min(len)].iter().all(|&item| item < below));
                items.sort_unstable();
                assert!(items.into_iter().eq(0..len));
            }
        }
    }
}
