//! A matrix laid out for the right-hand side of a product.

/// The columns that are multiplied together.
pub(crate) const PANEL: usize = 64;

/// Two rows of a panel. Each word holds a column's two bf16 values, the upper row's in its low half.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Pairs(pub [u32; PANEL]);

const ZEROS: Pairs = Pairs([0; PANEL]);

/// It can grow by a row or a column, as the keys and values of a decoder do.
#[derive(Clone)]
pub(crate) struct Packed {
    pub panels: Vec<Vec<Pairs>>,
    pub depth: usize,
    pub columns: usize,
}

#[inline(always)]
fn bf16(value: f32) -> u32 {
    let bits = value.to_bits();
    bits.wrapping_add(0x7fff + (bits >> 16 & 1)) >> 16
}

#[inline(always)]
pub(super) fn pair_up(values: &[f32], words: &mut [u32]) {
    let halves: &mut [u16] = bytemuck::cast_slice_mut(words);
    halves.iter_mut().zip(values).for_each(|(half, &value)| *half = bf16(value) as u16);
}

impl Packed {
    /// A matrix with no rows, or no columns.
    pub fn empty(depth: usize, columns: usize) -> Self {
        Self { panels: vec![Vec::new(); columns.div_ceil(PANEL)], depth, columns }
    }

    #[inline(always)]
    pub fn push_columns<'a>(&mut self, columns: impl Iterator<Item = &'a [f32]>) {
        let mut words = vec![0; self.depth.div_ceil(2)];
        for column in columns {
            if self.columns.is_multiple_of(PANEL) {
                self.panels.push(vec![ZEROS; words.len()]);
            }
            pair_up(column, &mut words);
            let (panel, place) = (&mut self.panels[self.columns / PANEL], self.columns % PANEL);
            panel.iter_mut().zip(&words).for_each(|(pairs, &word)| pairs.0[place] = word);
            self.columns += 1;
        }
    }

    #[inline(always)]
    pub fn push_rows<'a>(&mut self, rows: impl ExactSizeIterator<Item = &'a [f32]>) {
        let pairs = (self.depth + rows.len()).div_ceil(2);
        self.panels.iter_mut().for_each(|panel| panel.resize(pairs, ZEROS));
        for row in rows {
            let (place, shift) = (self.depth / 2, 16 * (self.depth % 2));
            for (panel, values) in self.panels.iter_mut().zip(row.chunks(PANEL)) {
                panel[place]
                    .0
                    .iter_mut()
                    .zip(values)
                    .for_each(|(word, &value)| *word |= bf16(value) << shift);
            }
            self.depth += 1;
        }
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = f32> {
        let words = self.panels[column / PANEL].iter().map(move |pairs| pairs.0[column % PANEL]);
        words.flat_map(|word| [word << 16, word & 0xffff_0000]).map(f32::from_bits).take(self.depth)
    }
}
