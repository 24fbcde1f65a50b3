#include "compiler/onnx/Arithmetic.h"
#include "compiler/onnx/Node.h"

#include <numbers>

namespace sluice::onnx {
namespace {

Tensor softplus(const Tensor &x) { return apply(Binary::LogAddExp, x, 0); }

Tensor hardSigmoid(const Tensor &x, double alpha, double beta) {
  return apply(Binary::Maximum, apply(Binary::Minimum, x * alpha + beta, 1), 0);
}

Tensor elu(const Tensor &x, double alpha, double scale = 1) {
  return where(x < 0, apply(Unary::Expm1, x / scale) * alpha, x);
}

Tensor gelu(Node &node, const Tensor &x) {
  using namespace std::numbers;
  if (node.choice("approximate", {"none", "tanh"}) == "none")
    return (apply(Unary::Erf, x / sqrt2) + 1) * x * 0.5;
  return (apply(Unary::Tanh, (x * x * x * 0.044715 + x) * (sqrt2 * inv_sqrtpi)) + 1) * x * 0.5;
}

Tensor shrink(Node &node, const Tensor &x) {
  double bias = node.real("bias", 0), lambda = node.real("lambd", 0.5);
  Tensor above = where(Tensor(lambda) < x, x - bias, 0);
  return where(x < -lambda, x + bias, above);
}

} // namespace

void addActivations(Ops &ops) {
  using Formula = Tensor (*)(Node &, const Tensor &);
  auto add = [&](const char *name, Formula formula) {
    ops[name] = [formula](Node &node) {
      return cast(formula(node, widen(node.input(0))), node.input(0).dtype());
    };
  };
  add("Celu", [](Node &node, const Tensor &x) {
    return elu(x, node.real("alpha", 1), node.real("alpha", 1));
  });
  add("Elu", [](Node &node, const Tensor &x) { return elu(x, node.real("alpha", 1)); });
  add("Gelu", gelu);
  add("HardSigmoid", [](Node &node, const Tensor &x) {
    return hardSigmoid(x, node.real("alpha", 0.2F), node.real("beta", 0.5));
  });
  add("HardSwish", [](Node &, const Tensor &x) { return x * hardSigmoid(x, 1.0 / 6, 0.5); });
  add("LeakyRelu",
      [](Node &node, const Tensor &x) { return where(x < 0, x * node.real("alpha", 0.01F), x); });
  add("Mish", [](Node &, const Tensor &x) { return x * apply(Unary::Tanh, softplus(x)); });
  add("PRelu", [](Node &node, const Tensor &x) {
    return where(x < 0, x * stretch(node.input(1), x.shape()), x);
  });
  add("Relu", [](Node &, const Tensor &x) { return apply(Binary::Maximum, x, 0); });
  add("Selu", [](Node &node, const Tensor &x) {
    return elu(x, node.real("alpha", 1.6732632F)) * node.real("gamma", 1.050701F);
  });
  add("Shrink", shrink);
  add("Softplus", [](Node &, const Tensor &x) { return softplus(x); });
  add("Softsign", [](Node &, const Tensor &x) { return x / (apply(Unary::Abs, x) + 1); });
  add("Swish", [](Node &node, const Tensor &x) {
    return x * apply(Unary::Sigmoid, x * node.real("alpha", 1));
  });
  add("ThresholdedRelu",
      [](Node &node, const Tensor &x) { return where(Tensor(node.real("alpha", 1)) < x, x, 0); });
}

} // namespace sluice::onnx
