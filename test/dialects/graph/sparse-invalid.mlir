// RUN: sluice-opt %s --split-input-file --verify-diagnostics

func.func @cast_between_sparse_formats(%a: !graph.csr<?x?xf32>) {
  // expected-error @+1 {{cannot cast between row-sparse and CSR}}
  %0 = graph.cast_storage %a : !graph.csr<?x?xf32> -> !graph.rsp<?x?xf32>
  return
}

// -----

func.func @cast_changes_shape(%a: !graph.csr<?x?xf32>) {
  // expected-error @+1 {{result must have the shape and element type of '!graph.csr<?x?xf32>'}}
  %0 = graph.cast_storage %a : !graph.csr<?x?xf32> -> tensor<3x?xf32>
  return
}

// -----

func.func @cast_changes_elements(%a: !graph.csr<?x?xf32>) {
  // expected-error @+1 {{got 'tensor<?x?xf64>'}}
  %0 = graph.cast_storage %a : !graph.csr<?x?xf32> -> tensor<?x?xf64>
  return
}

// -----

func.func @cast_complex(%x: tensor<?xcomplex<f32>>) {
  // expected-error @+1 {{elements must not be complex}}
  %0 = graph.cast_storage %x : tensor<?xcomplex<f32>> -> !graph.rsp<?xcomplex<f32>>
  return
}

// -----

func.func @coo_lengths(%i: tensor<3xi64>, %v: tensor<4xf32>) {
  // expected-error @+1 {{indices and values must have one length, got 3 and 4}}
  %0 = graph.coo_to_csr %i, %i, %v
      : tensor<3xi64>, tensor<3xi64>, tensor<4xf32> -> !graph.csr<2x2xf32>
  return
}

// -----

func.func @coo_lacks_a_size(%i: tensor<?xi64>, %v: tensor<?xf32>, %n: index) {
  // expected-error @+1 {{needs `columns`, since the result leaves that size open}}
  %0 = graph.coo_to_csr %i, %i, %v rows %n
      : tensor<?xi64>, tensor<?xi64>, tensor<?xf32> -> !graph.csr<?x?xf32>
  return
}

// -----

func.func @coo_has_a_size_twice(%i: tensor<?xi64>, %v: tensor<?xf32>, %n: index) {
  // expected-error @+1 {{takes no `rows`, since the result has 2}}
  %0 = graph.coo_to_csr %i, %i, %v rows %n
      : tensor<?xi64>, tensor<?xi64>, tensor<?xf32> -> !graph.csr<2x2xf32>
  return
}

// -----

func.func @coo_elements(%i: tensor<?xi64>, %v: tensor<?xf32>) {
  // expected-error @+1 {{result must be '!graph.csr<2x2xf32>'}}
  %0 = graph.coo_to_csr %i, %i, %v
      : tensor<?xi64>, tensor<?xi64>, tensor<?xf32> -> !graph.csr<2x2xf64>
  return
}

// -----

func.func @coo_complex(%i: tensor<?xi64>, %v: tensor<?xcomplex<f32>>) {
  // expected-error @+1 {{elements must not be complex}}
  %0 = graph.coo_to_csr %i, %i, %v
      : tensor<?xi64>, tensor<?xi64>, tensor<?xcomplex<f32>> -> !graph.csr<2x2xcomplex<f32>>
  return
}

// -----

func.func @pack_lengths(%i: tensor<3xi32>, %v: tensor<4x2xf32>) {
  // expected-error @+1 {{must have one length, got 3 and 4}}
  %0 = graph.pack %i, %v : tensor<3xi32>, tensor<4x2xf32> -> !graph.rsp<9x2xf32>
  return
}

// -----

func.func @pack_lacks_rows(%i: tensor<?xi64>, %v: tensor<?xf32>) {
  // expected-error @+1 {{needs `rows`}}
  %0 = graph.pack %i, %v : tensor<?xi64>, tensor<?xf32> -> !graph.rsp<?xf32>
  return
}

// -----

func.func @pack_row_shape(%i: tensor<?xi64>, %v: tensor<?x2xf32>) {
  // expected-error @+1 {{result must be '!graph.rsp<9x2xf32>'}}
  %0 = graph.pack %i, %v : tensor<?xi64>, tensor<?x2xf32> -> !graph.rsp<9x3xf32>
  return
}

// -----

func.func @pack_csr_no_offsets(%i: tensor<0xi64>, %v: tensor<?xf32>) {
  // expected-error @+1 {{needs at least one row offset, got 0}}
  %0 = graph.pack_csr %i, %i, %v
      : tensor<0xi64>, tensor<0xi64>, tensor<?xf32> -> !graph.csr<?x2xf32>
  return
}

// -----

func.func @pack_csr_lengths(%i: tensor<3xi64>, %v: tensor<4xf32>) {
  // expected-error @+1 {{must have one length, got 3 and 4}}
  %0 = graph.pack_csr %i, %i, %v
      : tensor<3xi64>, tensor<3xi64>, tensor<4xf32> -> !graph.csr<?x2xf32>
  return
}

// -----

func.func @pack_csr_lacks_columns(%i: tensor<?xi64>, %v: tensor<?xf32>) {
  // expected-error @+1 {{needs `columns`}}
  %0 = graph.pack_csr %i, %i, %v
      : tensor<?xi64>, tensor<?xi64>, tensor<?xf32> -> !graph.csr<?x?xf32>
  return
}

// -----

func.func @pack_csr_rows(%i: tensor<3xi64>, %v: tensor<?xf32>) {
  // expected-error @+1 {{result must be '!graph.csr<2x5xf32>'}}
  %0 = graph.pack_csr %i, %i, %v
      : tensor<3xi64>, tensor<3xi64>, tensor<?xf32> -> !graph.csr<3x5xf32>
  return
}

// -----

func.func @slice_claims_a_size(%a: !graph.csr<4x5xf32>, %n: index) {
  // expected-error @+1 {{result must be '!graph.csr<?x5xf32>'}}
  %0 = graph.csr_slice %a[%n :, :] : !graph.csr<4x5xf32> -> !graph.csr<4x5xf32>
  return
}

// -----

func.func @elementwise_shapes(%a: !graph.rsp<4xf32>, %b: !graph.rsp<5xf32>) {
  // expected-error @+1 {{values must have one shape and element type}}
  %0 = graph.rsp_sub %a, %b : !graph.rsp<4xf32>, !graph.rsp<5xf32> -> !graph.rsp<?xf32>
  return
}

// -----

func.func @elementwise_bools(%a: !graph.rsp<?xi1>) {
  // expected-error @+1 {{elements must be integers or floats other than i1, got 'i1'}}
  %0 = graph.rsp_mul %a, %a : !graph.rsp<?xi1>, !graph.rsp<?xi1> -> !graph.rsp<?xi1>
  return
}

// -----

func.func @elementwise_result(%a: !graph.rsp<?x?xf32>) {
  // expected-error @+1 {{result must be '!graph.rsp<?x?xf32>'}}
  %0 = graph.rsp_add %a, %a : !graph.rsp<?x?xf32>, !graph.rsp<?x?xf32> -> !graph.rsp<?xf32>
  return
}

// -----

func.func @dot_integers(%a: !graph.csr<?x?xi32>, %b: !graph.rsp<?xi32>) {
  // expected-error @+1 {{elements must be floats, got 'i32'}}
  %0 = graph.dot %a, %b : !graph.csr<?x?xi32>, !graph.rsp<?xi32> -> tensor<?xi32>
  return
}

// -----

// expected-error @+1 {{graph.index_type must be i32 or i64, got i8}}
func.func @index_type_too_narrow(%a: !graph.csr<?x?xf32> {graph.index_type = i8}) {
  return
}

// -----

// expected-error @+1 {{only a CSR argument may have a graph.index_type}}
func.func @index_type_of_rows(%a: !graph.rsp<?xf32> {graph.index_type = i32}) {
  return
}

// -----

// expected-error @+1 {{only a CSR argument may have a graph.index_type}}
func.func @index_type_of_result(%a: !graph.csr<?x?xf32>)
    -> (!graph.csr<?x?xf32> {graph.index_type = i32}) {
  return %a : !graph.csr<?x?xf32>
}

// -----

func.func @dot_rank(%a: !graph.csr<?x?xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{the second operand must have rank 1 or 2, got 0}}
  %0 = graph.dot %a, %b : !graph.csr<?x?xf32>, tensor<f32> -> tensor<?xf32>
  return
}

// -----

func.func @square_sum_rank(%x: !graph.rsp<?xf32>) {
  // expected-error @+1 {{input must have rank 2, got 1}}
  %0 = graph.square_sum %x axis 0 : !graph.rsp<?xf32> -> tensor<f32>
  return
}

// -----

func.func @square_sum_axis(%x: !graph.rsp<?x?xf32>) {
  // expected-error @+1 {{axis must be in [-2, 2), got 2}}
  %0 = graph.square_sum %x axis 2 : !graph.rsp<?x?xf32> -> tensor<?xf32>
  return
}

// -----

func.func @square_sum_complex(%x: !graph.rsp<?x?xcomplex<f32>>) {
  // expected-error @+1 {{elements must be integers or floats}}
  %0 = graph.square_sum %x axis 0 : !graph.rsp<?x?xcomplex<f32>> -> tensor<?xcomplex<f32>>
  return
}

// -----

func.func @square_sum_keeps_rows_sparse(%x: !graph.rsp<?x?xf32>) {
  // expected-error @+1 {{result must be '!graph.rsp<?x1xf32>'}}
  %0 = graph.square_sum %x axis 1 keepdims : !graph.rsp<?x?xf32> -> tensor<?x1xf32>
  return
}

// -----

func.func @gradient_shape(%g: tensor<?xf32>, %x: !graph.rsp<?x?xf32>) {
  // expected-error @+1 {{the shape and element type of the sum, 'tensor<1x?xf32>'}}
  %0 = graph.square_sum_grad %g, %x axis 0 keepdims
      : tensor<?xf32>, !graph.rsp<?x?xf32> -> !graph.rsp<?x?xf32>
  return
}

// -----

func.func @gradient_storage(%g: !graph.rsp<?xf32>, %x: !graph.rsp<?x?xf32>) {
  // expected-error @+1 {{gradient must be dense along axis 0}}
  %0 = graph.square_sum_grad %g, %x axis 0
      : !graph.rsp<?xf32>, !graph.rsp<?x?xf32> -> !graph.rsp<?x?xf32>
  return
}

// -----

func.func @gradient_result(%g: tensor<?xf32>, %x: !graph.rsp<?x?xf32>) {
  // expected-error @+1 {{result must be '!graph.rsp<?x?xf32>'}}
  %0 = graph.square_sum_grad %g, %x axis 0 : tensor<?xf32>, !graph.rsp<?x?xf32> -> !graph.rsp<?xf32>
  return
}

// -----

func.func @dim_axis(%a: !graph.csr<?x?xf32>) {
  // expected-error @+1 {{axis must be in [-2, 2), got 2}}
  %0 = graph.dim %a, 2 : !graph.csr<?x?xf32>
  return
}
