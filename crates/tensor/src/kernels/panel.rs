use super::grid::Pairs;

/// [`PANEL`](super::PANEL) columns of the right-hand side of a product.
#[derive(Clone)]
pub(crate) enum Panel {
    Halves(Vec<Pairs>),
    #[cfg(target_arch = "x86_64")]
    Whole(super::whole::Whole),
}

impl Panel {
    pub(super) fn pairs(&self) -> usize {
        match self {
            Self::Halves(pairs) => pairs.len(),
            #[cfg(target_arch = "x86_64")]
            Self::Whole(whole) => whole.pairs(),
        }
    }

    #[inline(always)]
    pub(super) fn halves(&self) -> &[Pairs] {
        match self {
            Self::Halves(pairs) => pairs,
            #[cfg(target_arch = "x86_64")]
            Self::Whole(_) => unreachable!("a matrix's panels are settled together"),
        }
    }

    #[inline(always)]
    pub(super) fn growing(&mut self) -> &mut Vec<Pairs> {
        match self {
            Self::Halves(pairs) => pairs,
            #[cfg(target_arch = "x86_64")]
            Self::Whole(_) => unreachable!("a settled matrix does not grow"),
        }
    }
}
