use fearless_simd::Level;

use super::grid::{Grid, Half, Halve, Halves};
use super::panel::Panel;
use super::{Out, portable};
#[cfg(target_arch = "x86_64")]
use super::{PANEL, bf16, whole};

/// The vector instructions that were chosen at run time.
#[derive(Clone, Copy)]
pub struct Kernels {
    pub(super) level: Level,
    #[cfg(target_arch = "x86_64")]
    bf16: Option<bf16::Supported>,
    #[cfg(target_arch = "x86_64")]
    whole: Option<whole::Supported>,
}

impl Kernels {
    /// The best that this processor has.
    pub fn best() -> Self {
        Self {
            level: Level::new(),
            #[cfg(target_arch = "x86_64")]
            bf16: bf16::Supported::detect(),
            // AVX-512's f32 vectors are as fast.
            #[cfg(target_arch = "x86_64")]
            whole: whole::Supported::detect().filter(|_| !is_x86_feature_detected!("avx512f")),
        }
    }

    pub(crate) fn portable() -> Self {
        #[cfg(target_arch = "x86_64")]
        return Self {
            level: Level::new().as_avx2().map_or(Level::new(), Level::Avx2),
            bf16: None,
            whole: whole::Supported::detect(),
        };
        #[cfg(not(target_arch = "x86_64"))]
        Self::best()
    }

    /// Runs `work` with these vectors. Only inlined code benefits.
    #[inline(always)]
    pub fn vectorised<T>(self, work: impl FnOnce() -> T) -> T {
        fearless_simd::dispatch!(self.level, _ => work())
    }

    /// `grid` in bf16, kept in `halves`.
    pub(crate) fn halved<'a, T: Halve>(
        self,
        grid: Grid<T>,
        halves: &'a mut Halves,
    ) -> Grid<'a, Half> {
        self.vectorised(
            #[inline(always)]
            || halves.fill(grid).rows,
        );
        halves.grid()
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(super) fn settle(self, panel: &mut Panel) {
        #[cfg(target_arch = "x86_64")]
        if let Some(supported) = self.whole {
            *panel = Panel::Whole(supported.convert(panel.halves()));
        }
    }

    /// Any of `left`'s columns past the panels' depth are ignored, if they are finite.
    pub(crate) fn multiply(self, left: Grid<Half>, panels: &[Panel], out: Out) {
        if left.width < 2 * panels[0].pairs() {
            assert_eq!(left.width + 1, 2 * panels[0].pairs());
            return self.multiply(self.halved(left, &mut Halves::default()), panels, out);
        }
        #[cfg(target_arch = "x86_64")]
        if let Panel::Whole(first) = &panels[0] {
            let wholes = panels.iter().map(|panel| match panel {
                Panel::Whole(whole) => whole,
                Panel::Halves(_) => unreachable!("a matrix's panels are settled together"),
            });
            return first.multiply(left, wholes, out);
        } else if let Some(supported) = self.bf16 {
            let mut out = out;
            for (place, panel) in panels.iter().enumerate() {
                let next = panels[(place + 1) % panels.len()].halves();
                supported.multiply(left, panel.halves(), next, out.right_of(place * PANEL));
            }
            return;
        }
        fearless_simd::dispatch!(self.level, simd => portable::multiply(simd, left, panels, out));
    }
}
