// RUN: sluice-opt %s --split-input-file --sluice-rewrite-idioms --sluice-lower-to-stream --verify-diagnostics

// expected-error @+1 {{elements must be index, i1, i8, ui8, i32, i64, f16, bf16, f32, f64, complex<f32> or complex<f64>, got 'complex<f16>'}}
func.func @element(%x: tensor<?xcomplex<f16>>) {
  return
}

// -----

// expected-error @+1 {{values must be scalars, plain ranked tensors or of a graph type}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// -----

func.func @state_as_result(%s: !graph.state<f32>) -> !graph.state<f32> {
  // expected-error @+1 {{a state cannot be a result; return a graph.read of it}}
  return %s : !graph.state<f32>
}

// -----

func.func @unknown_op(%x: tensor<?xf32>) -> index {
  // expected-error @+1 {{'tensor.rank' op is not supported}}
  %0 = tensor.rank %x : tensor<?xf32>
  return %0 : index
}

// -----

func.func @tensor_op_in_a_body(%x: tensor<4xi64>) -> tensor<4xi64> {
  %0 = tensor.generate {
  ^bb0(%i: index):
    // expected-error @+1 {{'graph.unique' op is not supported inside tensor.generate}}
    %1 = graph.unique %x : tensor<4xi64> -> tensor<?xi64>
    %2 = tensor.extract %1[%i] : tensor<?xi64>
    tensor.yield %2 : i64
  } : tensor<4xi64>
  return %0 : tensor<4xi64>
}

// -----

func.func @rounding(%x: f64) -> f32 {
  // expected-error @+1 {{can only round to the nearest even value}}
  %0 = arith.truncf %x downward : f64 to f32
  return %0 : f32
}

// -----

func.func @carry_of_index(%x: index) -> i1 {
  // expected-error @+1 {{is not supported on index; cast its operands to i64}}
  %0, %1 = arith.addui_extended %x, %x : index, i1
  return %1 : i1
}

// -----

// expected-error @+1 {{a tensor must have fewer than 2^60 elements}}
func.func @too_large(%x: tensor<4294967296x4294967296xf32>) {
  return
}

// -----

func.func @complex_bitcast(%z: complex<f32>) -> i64 {
  // expected-error @+1 {{'complex.bitcast' op is not supported}}
  %0 = complex.bitcast %z : complex<f32> to i64
  return %0 : i64
}

// -----

func.func @sparse_operand(%a: !graph.csr<?x?xf32>, %x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{takes only scalars and dense tensors, got '!graph.csr<?x?xf32>'}}
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []}
      ins(%a : !graph.csr<?x?xf32>) outs(%x : tensor<f32>) {
  ^bb0(%whole: !graph.csr<?x?xf32>, %element: f32):
    linalg.yield %element : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

// Values may form a cycle here, which the idioms must not follow.
// expected-error @+1 {{a graph must have a body of one block}}
func.func @unreachable_block(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
^never:
  %a = tensor.cast %b : tensor<?xi64> to tensor<?xi64>
  %b = tensor.cast %a : tensor<?xi64> to tensor<?xi64>
  %0 = graph.scatter add %x[%a], %x : tensor<?xf32>, tensor<?xi64>, tensor<?xf32> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @generic_with_no_result(%mask: tensor<?xi1>, %holds: i1) {
  %where = graph.nonzero %mask : tensor<?xi1> -> tensor<?x1xi64>
  %column = tensor.collapse_shape %where [[0, 1]] : tensor<?x1xi64> into tensor<?xi64>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%column : tensor<?xi64>) {
  ^bb0(%position: i64):
    // expected-error @+1 {{'graph.check' op is not supported inside linalg.generic}}
    graph.check %holds, "no"
    linalg.yield
  }
  return
}

// -----

// Only a public function is a graph. Any other is dropped.
func.func nested @neither_public_nor_private(tensor<*xf32>)
