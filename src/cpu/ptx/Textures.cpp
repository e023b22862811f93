// Texture and surface instructions. A fetch from a texture is a call to the
// host. For a surface the host only finds the address, so that the analyses see
// an ordinary load or store.

#include "cpu/ptx/Translator.h"
#include "cpu/texture/Calls.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace warpheat::cpu::texture;

namespace warpheat::cpu::ptx {
namespace {

/// The parts of an operand such as `[handle, {layer, x, y, y}]`.
struct Location {
  Value *Handle;
  Value *Layer;
  SmallVector<Value *, 3> Coordinates;
};

} // namespace

static Geometry geometryNamed(StringRef Name) {
  return {.Axes = Name.ends_with("cube") ? 3U : Name.take_back(2)[0] - '0',
          .IsLayered = Name.starts_with("a"),
          .IsCube = Name.ends_with("cube")};
}

static Geometry takeGeometry(Translator &T) {
  const StringRef Name =
      T.takeOneOf({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"});
  if (!Name.empty())
    return geometryNamed(Name);
  T.reject();
  return {};
}

/// Reads the first \p Count elements of a vector, which may have padding. A
/// vector of one needs no braces.
static SmallVector<Value *, 3> readVector(Translator &T, StringRef Operand,
                                          unsigned Count, Type *As) {
  SmallVector<StringRef> Elements = lift::elementsOf(Operand);
  if (Elements.empty())
    Elements.push_back(Operand);
  // The placeholder cannot be read, so a vector that is too short is rejected.
  Elements.resize(Count, "_");
  return map_to_vector<3>(
      Elements, [&](StringRef Element) { return T.read(Element, As); });
}

static Location readLocation(Translator &T, unsigned Index, Geometry Shape,
                             Type *As) {
  auto [Handle, Vector] = T.operand(Index).trim("[]").split(',');
  Vector = Vector.trim();
  Location Result = {T.read(Handle.trim(), T.B.getInt64Ty()), T.B.getInt32(0),
                     readVector(T, Vector, Shape.IsLayered + Shape.Axes, As)};
  if (Shape.IsLayered) {
    Result.Layer = readVector(T, Vector, 1, T.B.getInt32Ty()).front();
    Result.Coordinates.erase(Result.Coordinates.begin());
  }
  return Result;
}

static FetchKind takeFetchKind(Translator &T) {
  if (T.opcode() == "tld4")
    return FetchKind::Gather;
  return StringSwitch<FetchKind>(T.takeOneOf({"base", "level", "grad"}))
      .Case("level", FetchKind::Level)
      .Case("grad", FetchKind::Gradients)
      .Default(FetchKind::Base);
}

static void translateFetch(Translator &T) {
  IRBuilderBase &B = T.B;
  Fetch Form = {.Kind = takeFetchKind(T), .Shape = takeGeometry(T)};
  if (Form.Kind == FetchKind::Gather)
    Form.Channel = StringRef("rgba").find(T.takeOneOf({"r", "g", "b", "a"}));
  const bool HasWords = T.takeVectorLength() == 4 && T.takeType().width() == 32;
  const PtxType Coordinate = T.takeType();
  if (!HasWords || Coordinate.width() != 32)
    return T.reject();
  if (!Coordinate.isFloat()) {
    if (Form.Kind != FetchKind::Base || Form.Shape.IsCube)
      return T.reject();
    Form.Kind = FetchKind::Indices;
  }

  // The request's constant fields are stored first, and then the operands.
  Value *Request =
      T.makeSlot(ArrayType::get(B.getInt32Ty(), sizeof(Fetch) / 4));
  B.CreateStore(ConstantDataVector::get(
                    B.getContext(),
                    bit_cast<std::array<uint32_t, sizeof(Fetch) / 4>>(Form)),
                Request)
      ->setAlignment(Align(4));
  auto Field = [&](size_t Offset) {
    return B.CreateInBoundsPtrAdd(Request, B.getInt64(Offset));
  };
  auto Set = [&](size_t Offset, ArrayRef<Value *> Words) {
    for (const auto [Index, Word] : enumerate(Words))
      B.CreateStore(Word, Field(Offset + (4 * Index)));
  };
  const Location At = readLocation(T, 1, Form.Shape, Coordinate.Bits);
  Set(offsetof(Fetch, Layer), At.Layer);
  Set(Coordinate.isFloat() ? offsetof(Fetch, Coordinates)
                           : offsetof(Fetch, Offsets),
      At.Coordinates);
  unsigned Next = 2;
  auto SetFromNext = [&](size_t Offset, unsigned Count, Type *As) {
    Set(Offset, readVector(T, T.operand(Next++), Count, As));
  };
  if (Form.Kind == FetchKind::Level)
    SetFromNext(offsetof(Fetch, Level), 1, B.getFloatTy());
  if (Form.Kind == FetchKind::Gradients)
    for (const size_t Offset :
         {offsetof(Fetch, AlongX), offsetof(Fetch, AlongY)})
      SetFromNext(Offset, Form.Shape.Axes, B.getFloatTy());
  if (Coordinate.isFloat() && T.numOperands() > Next &&
      T.operand(Next).starts_with("{"))
    SetFromNext(offsetof(Fetch, Offsets), Form.Shape.Axes, B.getInt32Ty());
  // A remaining operand is a depth to compare with, which is not supported.
  if (T.numOperands() > Next)
    return T.reject();

  callHost(B, calls::fetchTexture, self(B), where(B, T.name()), At.Handle,
           Request);
  // No array is sparse here, so every texel is resident.
  T.writePair(B.CreateAlignedLoad(B.getInt128Ty(),
                                  Field(offsetof(Fetch, Result)), Align(4)),
              B.getTrue());
}

static void translateSurfaceAccess(Translator &T) {
  IRBuilderBase &B = T.B;
  T.ignore({"ca", "cg", "cs", "cv", "wb", "wt"});
  const Geometry Shape = takeGeometry(T);
  const unsigned Length = T.takeVectorLength();
  const unsigned Bytes = Length * T.takeType().width() / 8;
  const Boundary Mode = StringSwitch<Boundary>(T.takeOneOf({"clamp", "zero"}))
                            .Case("clamp", Boundary::Clamp)
                            .Case("zero", Boundary::Zero)
                            .Default(Boundary::Trap);
  if (!T.take("b") || Shape.IsCube || Bytes == 0 || Bytes > WidestTexel ||
      (Mode == Boundary::Trap && !T.take("trap")))
    return T.reject();
  const bool Stores = T.opcode() == "sust";
  Location At = readLocation(T, Stores ? 0 : 1, Shape, B.getInt32Ty());
  At.Coordinates.resize(3, B.getInt32(0));
  Value *Address =
      callHost(B, calls::locateInSurface, self(B), where(B, T.name()),
               At.Handle, Mode, Stores, Bytes, At.Coordinates[0],
               At.Coordinates[1], At.Coordinates[2], At.Layer);
  Type *Moved = B.getIntNTy(Bytes * 8);
  if (Stores)
    B.CreateStore(T.read(1, Moved), Address);
  else
    T.write(B.CreateLoad(Moved, Address));
}

static void translateQuery(Translator &T) {
  const StringRef Axis = T.takeOneOf({"width", "height", "depth"});
  if (Axis.empty() || !T.take("b32"))
    return T.reject();
  T.write(callHost(T.B, calls::textureSize, self(T.B), where(T.B, T.name()),
                   T.read(T.operand(1).trim("[] "), T.B.getInt64Ty()),
                   T.opcode() == "suq", StringRef("whd").find(Axis.front())));
}

bool translateTexture(Translator &T) {
  const auto Translate = StringSwitch<void (*)(Translator &)>(T.opcode())
                             .Cases({"tex", "tld4"}, translateFetch)
                             .Cases({"suld", "sust"}, translateSurfaceAccess)
                             .Cases({"txq", "suq"}, translateQuery)
                             .Default(nullptr);
  if (Translate)
    Translate(T);
  return Translate;
}

} // namespace warpheat::cpu::ptx

std::string warpheat::cpu::ptxForTextureIntrinsic(const Function &Intrinsic) {
  static const Regex Query(R"(^llvm\.nvvm\.((txq|suq)\.[a-z]+)$)");
  static const Regex Access(
      R"(^llvm\.nvvm\.(tex\.unified|tld4\.unified\.[rgba]|suld|sust\.b))"
      R"(\.([123]d|cube)(\.array)?(\.level|\.grad)?)"
      R"(\.(v([24]))?([fsui])([0-9]+)\.([a-z0-9]+)$)");
  SmallVector<StringRef> Parts;
  if (Query.match(Intrinsic.getName(), &Parts))
    return (Parts[1] + ".b32 $0, [$1]").str();
  if (!Access.match(Intrinsic.getName(), &Parts))
    return "";

  // The intrinsic has the instruction's operands in the same order.
  unsigned Next = 0;
  auto Vector = [&](unsigned Count) {
    SmallVector<std::string> Elements;
    while (Elements.size() < Count)
      Elements.push_back("$" + utostr(Next++));
    return "{" + join(Elements, ", ") + "}";
  };
  const std::string ShapeName =
      ((Parts[3].empty() ? "" : "a") + Parts[2]).str();
  const Geometry Shape = ptx::geometryNamed(ShapeName);
  const StringRef Mipmap = Parts[4];
  const unsigned Length = Parts[6].empty() ? 1 : Parts[6].front() - '0';
  const bool Stores = Parts[1] == "sust.b";
  SmallVector<std::string> Operands;
  if (!Stores)
    Operands.push_back(Vector(Length));
  const std::string Handle = "$" + utostr(Next++);
  Operands.push_back("[" + Handle + ", " +
                     Vector(Shape.IsLayered + Shape.Axes) + "]");
  if (Stores || Mipmap == ".level")
    Operands.push_back(Vector(Stores ? Length : 1));
  if (Mipmap == ".grad")
    Operands.append({Vector(Shape.Axes), Vector(Shape.Axes)});

  const auto [Opcode, Channel] = Parts[1].split(".unified");
  return (Opcode + (Opcode == "suld" ? ".b" : Channel) + Mipmap + "." +
          ShapeName + (Length == 1 ? "" : ".") + Parts[5] + "." +
          (Parts[7] == "i" ? "b" : Parts[7]) + Parts[8] + "." + Parts[9] + " " +
          join(Operands, ", "))
      .str();
}
