//! How large the parts of a multipart upload are.

const MIB: u64 = 1 << 20;
pub const SMALLEST: u64 = 5 * MIB;
pub const LARGEST: u64 = 5 << 30;
pub const MOST: u64 = 10_000;
const PARTS_PER_DOUBLING: u64 = 1000;

/// The part size for a known total: the one asked for, grown to fit 10,000 parts.
pub fn fitting(asked: u64, total: u64) -> u64 {
    let needed = total.div_ceil(MOST);
    if needed <= asked { asked } else { needed.next_multiple_of(MIB).min(LARGEST) }
}

/// The part sizes that may have split `total` bytes into `count` parts: this run's, those that other tools use by default,
/// and the least whole number of MiB. Each costs a reading of the file, so there are few.
pub fn likely_sizes(total: u64, count: u64, asked: u64) -> Vec<u64> {
    const MOST_TRIES: usize = 3;
    if count <= 1 {
        return vec![total.max(1)];
    }
    let usual = [8, 16, 5, 50, 15, 64, 100, 128].map(|mebibytes| mebibytes * MIB);
    let least = total.div_ceil(count).next_multiple_of(MIB);
    let mut sizes = Vec::new();
    for size in [fitting(asked, total)].into_iter().chain(usual).chain([least.next_power_of_two(), least]) {
        if total.div_ceil(size.max(1)) == count && !sizes.contains(&size) && sizes.len() < MOST_TRIES {
            sizes.push(size);
        }
    }
    sizes
}

/// The size of a stream's part, counted from 1. Some stores want all parts alike, so they grow only on AWS.
pub fn of_stream(first: u64, number: u64, grows: bool) -> u64 {
    let doublings = if grows { (number - 1) / PARTS_PER_DOUBLING } else { 0 };
    (first << doublings.min(10)).min(LARGEST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tebibyte_stream_needs_no_hint_on_aws() {
        let sizes: Vec<_> = (1..=MOST).map(|number| of_stream(16 * MIB, number, true)).collect();
        assert!(sizes.iter().all(|size| (SMALLEST..=LARGEST).contains(size)));
        assert!(sizes[..1000].iter().all(|&size| size == 16 * MIB));
        assert!(sizes[..6100].iter().sum::<u64>() > 1 << 40);
        assert!(sizes.iter().sum::<u64>() > 12 << 40);
        assert_eq!(of_stream(16 * MIB, MOST, false), 16 * MIB);
    }

    #[test]
    fn the_part_size_of_another_tool_is_among_the_likely_ones() {
        assert_eq!(likely_sizes(100 * MIB, 7, 16 * MIB), [16 * MIB, 15 * MIB]);
        assert_eq!(likely_sizes(100 * MIB, 13, 16 * MIB), [8 * MIB]);
        assert_eq!(likely_sizes(1000 * MIB, 143, 16 * MIB), [7 * MIB]);
        assert!(likely_sizes(0, 2, 16 * MIB).is_empty() && likely_sizes(10, u64::MAX, 16 * MIB).is_empty());
    }

    #[test]
    fn a_file_fits_ten_thousand_parts() {
        assert_eq!(fitting(16 * MIB, 16 * MIB * MOST), 16 * MIB);
        assert_eq!(fitting(16 * MIB, 16 * MIB * MOST + 1), 17 * MIB);
        assert_eq!(fitting(16 * MIB, 1 << 40), 105 * MIB);
    }
}
