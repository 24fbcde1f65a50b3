!rows = tensor<?x?xf32>
!spectra = tensor<?x?xcomplex<f32>>

func.func @dense(%x: !rows, %w: tensor<?x16xf32>, %mask: tensor<?xi1>)
    -> (!rows, tensor<?x16xf32>, tensor<?x16xf32>, !spectra, !spectra, !spectra, !rows) {
  %c0 = arith.constant 0 : index
  %probs = linalg.softmax dimension(1) ins(%x : !rows) outs(%x : !rows) -> !rows

  %kept = graph.boolean_mask %x[%mask] : !rows, tensor<?xi1> -> !rows
  %live = tensor.dim %kept, %c0 : !rows
  %zeros = tensor.empty(%live) : tensor<?x16xf32>
  %product = linalg.matmul ins(%kept, %w : !rows, tensor<?x16xf32>)
                           outs(%zeros : tensor<?x16xf32>) -> tensor<?x16xf32>

  %all = tensor.dim %x, %c0 : !rows
  %start = tensor.empty(%all) : tensor<?x16xf32>
  %narrow_x = graph.convert %x : !rows -> tensor<?x?xf16>
  %narrow_w = graph.convert %w : tensor<?x16xf32> -> tensor<?x16xf16>
  %widened = linalg.matmul ins(%narrow_x, %narrow_w : tensor<?x?xf16>, tensor<?x16xf16>)
                           outs(%start : tensor<?x16xf32>) -> tensor<?x16xf32>

  %half = graph.rfft %x : !rows -> !spectra
  %forward = graph.fft %half : !spectra -> !spectra
  %backward = graph.ifft %half : !spectra -> !spectra
  %real = graph.irfft %half : !spectra -> !rows
  return %probs, %product, %widened, %half, %forward, %backward, %real
      : !rows, tensor<?x16xf32>, tensor<?x16xf32>, !spectra, !spectra, !spectra, !rows
}
