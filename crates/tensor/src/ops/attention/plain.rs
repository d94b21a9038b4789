use burn::tensor::Tensor;

pub(super) fn by_head(x: &Tensor<2>, heads: usize) -> Tensor<3> {
    let [rows, width] = x.dims();
    x.clone().reshape([rows, heads, width / heads]).swap_dims(0, 1)
}

/// The plain twin's products of queries and keys, which are each by head, position and channel.
pub(super) fn plain_scores(queries: Tensor<3>, keys: Tensor<3>) -> Tensor<3> {
    let size = queries.dims()[2];
    queries.matmul(keys.swap_dims(1, 2)) / (size as f32).sqrt()
}

pub(super) fn plain_mix(weights: Tensor<3>, values: Tensor<3>) -> Tensor<2> {
    weights.matmul(values).swap_dims(0, 1).flatten(1, 2)
}
