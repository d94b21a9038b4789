//! Joins a fused operation's backward pass to burn's graph.

use std::fmt;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::{Autodiff, Flex};
use burn::tensor::Tensor;

use super::Parameter;
use crate::engine::Engine;

/// From the result's gradient to each input's, where that is wanted.
type BackwardPass<const N: usize> = Box<dyn FnOnce(Tensor<2>) -> [Option<Tensor<2>>; N] + Send>;

struct Step<const N: usize>(BackwardPass<N>);

impl<const N: usize> fmt::Debug for Step<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a fused operation")
    }
}

const ON_FLEX: &str = "fused operations run on Flex";

impl<const N: usize> Backward<Flex, N> for Step<N> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, grads: &mut Gradients, _: &mut Checkpointer) {
        let gradient = Tensor::from_primitive::<Flex>(grads.consume::<Flex>(&ops.node));
        for (parent, gradient) in ops.parents.into_iter().zip(self.0(gradient)) {
            if let Some((parent, gradient)) = parent.zip(gradient) {
                let gradient = gradient.try_into_primitive::<Flex>().expect(ON_FLEX);
                grads.register::<Flex>(parent.id, gradient);
            }
        }
    }
}

/// Makes `result` a node of the graph. `to_inputs` adds to the gradients of its parameters itself,
/// in place, so it is run even where no input wants one.
pub(super) fn tracked<const N: usize>(
    inputs: [&Tensor<2>; N],
    result: Tensor<2>,
    to_inputs: impl FnOnce(Tensor<2>) -> [Option<Tensor<2>>; N] + Send + 'static,
) -> Tensor<2> {
    let mut inputs = inputs.map(|input| input.clone().autodiff());
    if !inputs.iter().any(Tensor::is_tracked) {
        inputs[0] = Tensor::zeros([1, 1], &result.device()).autodiff().require_grad();
    }
    let nodes =
        inputs.map(|input| input.try_into_primitive::<Autodiff<Flex>>().expect(ON_FLEX).node());
    let result = result.try_into_primitive::<Flex>().expect(ON_FLEX);
    let step = Step(Box::new(to_inputs)).prepare::<NoCheckpointing>(nodes).compute_bound();
    Tensor::from_primitive::<Autodiff<Flex>>(match step.stateful() {
        OpsKind::Tracked(step) => step.finish((), result),
        OpsKind::UnTracked(step) => step.finish(result),
    })
}

/// Adds to the parameters' gradients, given the loss's gradient for each value of `result`.
pub fn backward(
    engine: &Engine,
    result: Tensor<2>,
    gradient: Vec<f32>,
    parameters: &[Parameter],
) -> burn::tensor::Gradients {
    let gradient = engine.matrix(gradient, result.dims()[1]);
    let mut gradients = (result * gradient).sum().backward();
    parameters.iter().for_each(|parameter| parameter.collect(&mut gradients));
    gradients
}
