!floats = tensor<?xf32>
!ids = tensor<?xi64>

func.func @selection(%x: !floats, %ids: !ids, %pairs: tensor<?x2xi64>, %boxes: tensor<?x4xf32>)
    -> (tensor<?x1xi64>, tensor<?x1xi64>, !ids, tensor<?x2xi64>, !ids, !floats, !ids, !ids,
        !floats, !floats) {
  %c3 = arith.constant 3 : index
  %half = arith.constant 0.5 : f32
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !floats
  %cuts = tensor.splat %half[%n] : !floats
  %is_large = arith.cmpf ogt, %x, %cuts : !floats
  %large = graph.nonzero %is_large : tensor<?xi1> -> tensor<?x1xi64>
  %set = graph.nonzero %ids : !ids -> tensor<?x1xi64>
  %distinct = graph.unique %ids : !ids -> !ids
  %distinct_pairs = graph.unique %pairs axis 0 : tensor<?x2xi64> -> tensor<?x2xi64>
  %order = graph.argsort %x : !floats -> !ids
  %best, %where = graph.topk %x, %c3 : !floats -> !floats, !ids
  %ends = graph.cumsum %ids axis 0 : !ids -> !ids
  %kept, %count = graph.nms %boxes threshold %half scores(%x : !floats)
      : tensor<?x4xf32> -> !ids, tensor<i64>
  %largest = graph.scatter max %x[%ids], %x : !floats, !ids, !floats -> !floats
  %last = graph.scatter set %x[%ids], %x : !floats, !ids, !floats -> !floats
  return %large, %set, %distinct, %distinct_pairs, %order, %best, %ends, %kept, %largest, %last
      : tensor<?x1xi64>, tensor<?x1xi64>, !ids, tensor<?x2xi64>, !ids, !floats, !ids, !ids,
        !floats, !floats
}
