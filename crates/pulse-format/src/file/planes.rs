//! Byte planes: the first byte of every item, then the second, and so on.
//!
//! Items of one length tend to agree at the same offsets, such as a scale of 1 or the top of a
//! sorted id. In planes those bytes form long runs, which compress to almost nothing.

/// The side of the squares that are transposed in vector registers.
const BLOCK: usize = 16;

/// Writes the planes of items that are `width` bytes long. What is left over stays at the end.
pub(super) fn split(items: &[u8], width: usize, planes: &mut [u8]) {
    transpose(items, items.len() / width, width, planes);
}

/// The reverse of [`split`].
pub(super) fn join(planes: &[u8], width: usize, items: &mut [u8]) {
    transpose(planes, width, planes.len() / width, items);
}

fn transpose(from: &[u8], rows: usize, columns: usize, to: &mut [u8]) {
    let len = rows * columns;
    to[len..].copy_from_slice(&from[len..]);
    if len == 0 {
        return;
    }
    if rows < BLOCK {
        for (row, bytes) in from[..len].chunks_exact(columns).enumerate() {
            to[row..len].iter_mut().step_by(rows).zip(bytes).for_each(|(to, from)| *to = *from);
        }
    } else if columns < BLOCK {
        for (column, bytes) in to[..len].chunks_exact_mut(rows).enumerate() {
            from[column..len].iter().step_by(columns).zip(bytes).for_each(|(from, to)| *to = *from);
        }
    } else {
        // Tiles as wide as a cache line, in blocks of which the last may overlap the one before.
        let blocks = |tile: usize, end: usize| {
            (tile..end.min(tile + 64)).step_by(BLOCK).map(move |start| start.min(end - BLOCK))
        };
        for top in (0..rows).step_by(64) {
            for left in (0..columns).step_by(64) {
                for column in blocks(left, columns) {
                    for row in blocks(top, rows) {
                        let source = row * columns + column;
                        let target = column * rows + row;
                        transpose_block(&from[source..], columns, &mut to[target..], rows);
                    }
                }
            }
        }
    }
}

#[inline(never)]
fn transpose_block(from: &[u8], from_pitch: usize, to: &mut [u8], to_pitch: usize) {
    let mut rows = [[0; BLOCK]; BLOCK];
    for (at, row) in rows.iter_mut().enumerate() {
        row.copy_from_slice(&from[at * from_pitch..][..BLOCK]);
    }
    let rows = riffle(riffle(riffle(riffle(rows))));
    for (at, row) in rows.iter().enumerate() {
        to[at * to_pitch..][..BLOCK].copy_from_slice(row);
    }
}

/// Interleaves the two halves of a block, which rotates the bits of each byte's place by one.
#[inline(always)]
fn riffle(rows: [[u8; BLOCK]; BLOCK]) -> [[u8; BLOCK]; BLOCK] {
    let mut out = [[0; BLOCK]; BLOCK];
    for (at, pair) in out.as_flattened_mut().chunks_exact_mut(2 * BLOCK).enumerate() {
        let upper = rows[at];
        let lower = rows[at + BLOCK / 2];
        for column in 0..BLOCK {
            (pair[2 * column], pair[2 * column + 1]) = (upper[column], lower[column]);
        }
    }
    out
}

#[cfg(test)]
mod tests {
    #[test]
    fn planes_follow_their_definition_and_join_again() {
        for (width, len) in (1..=127).flat_map(|width| [0, 5, 64, 1000, 9001].map(|it| (width, it)))
        {
            let items = Vec::from_iter((0..len).map(|at: usize| (at * 31 + at / 251) as u8));
            let (whole, rest) = items.split_at(len / width * width);
            let expected = (0..width).flat_map(|plane| whole.iter().skip(plane).step_by(width));
            let mut planes = vec![0; len];
            let mut joined = vec![0; len];
            super::split(&items, width, &mut planes);
            assert!(planes.iter().eq(expected.chain(rest)), "{len} bytes, {width} wide");
            super::join(&planes, width, &mut joined);
            assert_eq!(joined, items);
        }
    }
}
