!matrix = !graph.csr<?x?xf32>

func.func @sparse(%w: !graph.state<?xf32>, %x: !matrix {graph.index_type = i32}, %rate: f32,
                  %dense: tensor<?x?xf32>) -> (tensor<?xf32>, !matrix) {
  %weights = graph.read %w : !graph.state<?xf32>
  %y = graph.dot %x, %weights : !matrix, tensor<?xf32> -> tensor<?xf32>
  %gradient = graph.dot transposed %x, %y : !matrix, tensor<?xf32> -> !graph.rsp<?xf32>
  graph.sgd %w, %gradient, %rate : !graph.state<?xf32>, !graph.rsp<?xf32>
  %packed = graph.cast_storage %dense : tensor<?x?xf32> -> !matrix
  return %y, %packed : tensor<?xf32>, !matrix
}
