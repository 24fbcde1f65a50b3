!table = !graph.state<?x8xf32>
!rows = !graph.rsp<?x8xf32>

func.func @training(%table: !table, %m: !table, %v: !table, %narrow: !graph.state<?x8xf16>,
                    %ids: tensor<?x3xi64>, %rate: f32) -> (tensor<?x8xf32>, !rows) {
  %one = arith.constant 1.0 : f32
  %n = graph.dim %table, 0 : !table
  %weights = graph.read %table : !table
  %pooled = graph.embedding_bag %weights[%ids] : tensor<?x8xf32>, tensor<?x3xi64> -> tensor<?x8xf32>
  %exact = graph.embedding_bag_grad %pooled, %ids rows %n
      : tensor<?x8xf32>, tensor<?x3xi64> -> !rows
  %atomic = graph.embedding_bag_grad %pooled, %ids rows %n atomic
      : tensor<?x8xf32>, tensor<?x3xi64> -> !rows
  graph.adamw weights(%table : !table) gradients(%exact : !rows) m(%m : !table) v(%v : !table)
              scale %one lr(%rate) eta(%one) : f32

  %stored, %values = graph.unpack %exact : !rows
  %halves = graph.convert %values : tensor<?x8xf32> -> tensor<?x8xf16>
  %gradient = graph.pack %stored, %halves rows %n
      : tensor<?xi64>, tensor<?x8xf16> -> !graph.rsp<?x8xf16>
  graph.sgd %narrow, %gradient, %rate : !graph.state<?x8xf16>, !graph.rsp<?x8xf16>
  return %pooled, %atomic : tensor<?x8xf32>, !rows
}
