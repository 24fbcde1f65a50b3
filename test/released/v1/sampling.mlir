func.func @sampling(%generator: !graph.state<2xi64>) -> (tensor<50xf32>, tensor<2x3xi64>) {
  %noise = graph.uniform %generator : tensor<50xf32>
  %p = arith.constant dense<[0.5, 0.125, 0.375]> : tensor<3xf32>
  %trials = arith.constant 20 : index
  %counts = graph.multinomial %generator prob(%p : tensor<3xf32>) trials %trials : tensor<2x3xi64>
  return %noise, %counts : tensor<50xf32>, tensor<2x3xi64>
}
