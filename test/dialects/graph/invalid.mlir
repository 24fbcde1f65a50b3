// RUN: sluice-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a CSR matrix must have rank 2, got 1}}
func.func private @csr_rank(!graph.csr<?xf32>)

// -----

// expected-error @+1 {{a row-sparse tensor must have rank 1 or more, got 0}}
func.func private @row_sparse_rank(!graph.rsp<f32>)

// -----

// expected-error @+1 {{elements must be numbers or i1, got 'none'}}
func.func private @element_type(!graph.state<?xnone>)

// -----

// expected-error @+1 {{graph.name must be a string of letters, digits and _.$-, got "a=b"}}
func.func private @name(f32 {graph.name = "a=b"})

// -----

// expected-error @+1 {{unknown attribute "graph.pinned"}}
func.func private @attribute(f32 {graph.pinned})

// -----

// expected-error @+1 {{graph.host takes no value}}
func.func private @host_value(tensor<f32> {graph.host = 1})

// -----

func.func @unique_claims_a_size(%x: tensor<8xi64>) {
  // expected-error @+1 {{result must be 'tensor<?xi64>', got 'tensor<8xi64>'}}
  %0 = graph.unique %x : tensor<8xi64> -> tensor<8xi64>
  return
}

// -----

func.func @nonzero_columns(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{result must be 'tensor<?x2xi64>', got 'tensor<?xi64>'}}
  %0 = graph.nonzero %x : tensor<?x?xf32> -> tensor<?xi64>
  return
}

// -----

func.func @take_axis(%x: tensor<?x4xf32>, %i: tensor<?xi64>) {
  // expected-error @+1 {{axis must be in [-2, 2), got -3}}
  %0 = graph.take %x[%i] axis -3 : tensor<?x4xf32>, tensor<?xi64> -> tensor<?x4xf32>
  return
}

// -----

func.func @take_shape(%x: tensor<?x4xf32>, %i: tensor<3xi64>) {
  // expected-error @+1 {{result must be 'tensor<3x4xf32>', got 'tensor<4x3xf32>'}}
  %0 = graph.take %x[%i] : tensor<?x4xf32>, tensor<3xi64> -> tensor<4x3xf32>
  return
}

// -----

func.func @mask_length(%x: tensor<5xf32>, %mask: tensor<4xi1>) {
  // expected-error @+1 {{mask must have the shape of the axes that it covers, 'tensor<5xi1>'}}
  %0 = graph.boolean_mask %x[%mask] : tensor<5xf32>, tensor<4xi1> -> tensor<?xf32>
  return
}

// -----

func.func @mask_of_integers(%x: tensor<?xf32>, %mask: tensor<?xi32>) {
  // expected-error @+1 {{operand #1 must be a tensor of i1}}
  %0 = graph.boolean_mask %x[%mask] : tensor<?xf32>, tensor<?xi32> -> tensor<?xf32>
  return
}

// -----

func.func @dot_elements(%a: !graph.csr<?x?xf32>, %b: tensor<?xf64>) {
  // expected-error @+1 {{operands must have one element type, got 'f32' and 'f64'}}
  %0 = graph.dot %a, %b : !graph.csr<?x?xf32>, tensor<?xf64> -> tensor<?xf64>
  return
}

// -----

func.func @dot_inner_size(%a: !graph.csr<3x5xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{inner sizes must be equal, got 3 and 5}}
  %0 = graph.dot transposed %a, %b : !graph.csr<3x5xf32>, tensor<5xf32> -> !graph.rsp<5xf32>
  return
}

// -----

func.func @dot_transposed_is_row_sparse(%a: !graph.csr<?x?xf32>, %b: tensor<?xf32>) {
  // expected-error @+1 {{result must be '!graph.rsp<?xf32>', got 'tensor<?xf32>'}}
  %0 = graph.dot transposed %a, %b : !graph.csr<?x?xf32>, tensor<?xf32> -> tensor<?xf32>
  return
}

// -----

func.func @sgd_integers(%w: !graph.state<?xi32>, %g: !graph.rsp<?xi32>, %rate: f32) {
  // expected-error @+1 {{weights must be floats, got 'i32'}}
  graph.sgd %w, %g, %rate : !graph.state<?xi32>, !graph.rsp<?xi32>
  return
}

// -----

func.func @sgd_shape(%w: !graph.state<?x4xf32>, %g: !graph.rsp<?x5xf32>, %rate: f32) {
  // expected-error @+1 {{gradient must have the shape and element type of the weights}}
  graph.sgd %w, %g, %rate : !graph.state<?x4xf32>, !graph.rsp<?x5xf32>
  return
}

// -----

func.func @write_type(%w: !graph.state<?xf32>, %x: tensor<?xf64>) {
  // expected-error @+1 {{the value has the type of the state}}
  "graph.write"(%w, %x) : (!graph.state<?xf32>, tensor<?xf64>) -> ()
  return
}

// -----

// expected-error @+1 {{graph.device must be a number from 0 to 7, got 8}}
func.func private @device_number(f32 {graph.device = 8})

// -----

// expected-error @+1 {{graph.host and graph.device exclude each other}}
func.func private @two_places(f32 {graph.device = 1, graph.host})

// -----

func.func @placed_branch(%c: i1) {
  // expected-error @+1 {{cannot be placed as a whole; place the ops inside it}}
  scf.if %c {} {graph.host}
  return
}

// -----

func.func @add_n_of_nothing() {
  // expected-error @+1 {{needs at least one value}}
  %0 = "graph.add_n"() : () -> tensor<4xf32>
  return
}

// -----

func.func @add_n_shapes(%a: tensor<?xf32>, %b: tensor<4xf32>, %c: tensor<5xf32>) {
  // expected-error @+1 {{values must have one shape and element type, got 'tensor<4xf32>' and 'tensor<5xf32>'}}
  %0 = graph.add_n %a, %b, %c : tensor<?xf32>, tensor<4xf32>, tensor<5xf32> -> tensor<?xf32>
  return
}

// -----

func.func @add_n_elements(%a: tensor<4xf32>, %b: !graph.rsp<4xf64>) {
  // expected-error @+1 {{values must have one shape and element type}}
  %0 = graph.add_n %a, %b : tensor<4xf32>, !graph.rsp<4xf64> -> tensor<4xf32>
  return
}

// -----

func.func @add_n_of_bools(%a: tensor<4xi1>) {
  // expected-error @+1 {{cannot sum elements of type i1}}
  %0 = graph.add_n %a, %a : tensor<4xi1>, tensor<4xi1> -> tensor<4xi1>
  return
}

// -----

func.func @add_n_storage(%a: !graph.rsp<4xf32>) {
  // expected-error @+1 {{result must be '!graph.rsp<4xf32>', got 'tensor<4xf32>'}}
  %0 = graph.add_n %a : !graph.rsp<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @retain_ids_rank(%a: !graph.rsp<4xf32>, %ids: tensor<2x2xi64>) {
  // expected-error @+1 {{operand #1 must be a tensor of i32 or i64 with rank 1}}
  %0 = graph.sparse_retain %a[%ids] : !graph.rsp<4xf32>, tensor<2x2xi64> -> !graph.rsp<4xf32>
  return
}

// -----

func.func @retain_result(%a: !graph.rsp<4xf32>, %ids: tensor<2xi64>) {
  // expected-error @+1 {{result must be '!graph.rsp<4xf32>', got '!graph.rsp<2xf32>'}}
  %0 = graph.sparse_retain %a[%ids] : !graph.rsp<4xf32>, tensor<2xi64> -> !graph.rsp<2xf32>
  return
}

// -----

func.func @init_elements(%w: !graph.state<4xf32>, %a: tensor<4xf64>) {
  // expected-error @+1 {{a value must have the shape and element type of the entry}}
  graph.kv_init %w, %a : !graph.state<4xf32>, tensor<4xf64>
  return
}

// -----

func.func @push_shape(%w: !graph.state<4xf32>, %a: !graph.rsp<5xf32>) {
  // expected-error @+1 {{of the entry, '!graph.state<4xf32>', got '!graph.rsp<5xf32>'}}
  graph.kv_push %w, %a : !graph.state<4xf32>, !graph.rsp<5xf32>
  return
}

// -----

func.func @push_of_csr(%w: !graph.state<4x4xf32>, %a: !graph.csr<4x4xf32>) {
  // expected-error @+1 {{or a row-sparse tensor, but got '!graph.csr<4x4xf32>'}}
  graph.kv_push %w, %a : !graph.state<4x4xf32>, !graph.csr<4x4xf32>
  return
}

// -----

func.func @updater_arguments(%w: !graph.state<4xf32>, %a: !graph.rsp<4xf32>) {
  // expected-error @+1 {{updater must take the sum and the entry, '!graph.rsp<4xf32>' and '!graph.state<4xf32>'}}
  graph.kv_push %w, %a : !graph.state<4xf32>, !graph.rsp<4xf32> updater {
  ^bb0(%sum: tensor<4xf32>, %stored: !graph.state<4xf32>):
  }
  return
}

// -----

func.func @pull_rows_of_a_scalar(%w: !graph.state<f32>, %ids: tensor<2xi64>) {
  // expected-error @+1 {{entry must have rank 1 or more, got 0}}
  %0 = graph.row_sparse_pull %w[%ids] : !graph.state<f32>, tensor<2xi64> -> !graph.rsp<?xf32>
  return
}

// -----

func.func @pull_result(%w: !graph.state<4xf32>, %ids: tensor<2xi64>) {
  // expected-error @+1 {{result must be '!graph.rsp<4xf32>', got '!graph.rsp<2xf32>'}}
  %0 = graph.row_sparse_pull %w[%ids] : !graph.state<4xf32>, tensor<2xi64> -> !graph.rsp<2xf32>
  return
}

// -----

func.func @misspelled_attribute(%x: tensor<?xf32>) {
  // expected-error @+1 {{has no attribute "decending"}}
  %0 = graph.argsort %x {decending} : tensor<?xf32> -> tensor<?xi64>
  return
}

// -----

func.func @place_without_its_dialect(%s: !graph.state<?xf32>) {
  // expected-error @+1 {{has no attribute "device"}}
  %0 = graph.read %s {device = 1} : !graph.state<?xf32>
  return
}
