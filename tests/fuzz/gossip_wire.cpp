// A libFuzzer target for memberlist's wire format. The first byte chooses datagrams, streams or
// LZW and Serf's messages, and whether there is a label and a key.
#include <ringlet/gossip/serf.hpp>

#include "../gossip/wire/transcript.hpp"
#include "require.hpp"
#include "serf/messages.hpp"
#include "wire/bytes.hpp"
#include "wire/cipher.hpp"
#include "wire/limits.hpp"
#include "wire/lzw.hpp"

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace {

using namespace ringlet::gossip::wire;
using namespace ringlet::gossip::wire::testing;

const envelope& plain() {
  static const envelope layers({});
  return layers;
}

/// It takes plaintext too, so that the fuzzer gets past it.
const envelope& keyed() {
  static const envelope layers(
      {.label = "lab",
       .keys = {ringlet::gossip::key::parse("AAECAwQFBgcICQoLDA0ODw==").value()},
       .verify_incoming = false});
  return layers;
}

void try_datagram(const envelope& layers, std::string_view input) {
  const datagram_transcript read = read_datagram(layers, input);
  require(read.messages.size() + read.invalid <= most_datagram_parts, "too many parts");
  for (const std::string& message : read.messages) {
    if (message.size() > longest_datagram / 2) continue;
    require(read_datagram(layers, layers.seal_datagram(message, true)).messages == texts{message},
            "a message changed when it was sent on");
  }
}

void try_stream(const envelope& layers, std::string_view input) {
  const stream_transcript whole = read_stream(layers, input, true);
  for (const std::size_t piece_size : {1, 7})
    require(read_stream(layers, input, true, piece_size) == whole, "the cuts made a difference");
  for (const std::string& message : whole.messages)
    require(read_stream(plain(), message).messages == texts{message},
            "a message changed when it was sent on");
}

/// The fuzzer cannot make a tag, so this reaches what is inside a frame.
void try_sealed_stream(std::string_view body) {
  static const cipher aes(keyed().options().keys.front());
  std::string frame = "\x0a";
  append_big_endian<std::uint32_t>(frame, body.size() + cipher::overhead);
  aes.seal(body, frame + keyed().options().label, frame);
  const stream_transcript read = read_stream(keyed(), frame);
  require(read.messages.size() == (read.failure ? 0 : 1), "a whole frame gave no answer");
}

void try_lzw(std::string_view input) {
  std::string out;
  if (lzw_expand(input, most_datagram_expansion, out)) input = out;
  require(out.size() <= most_datagram_expansion, "it expanded beyond the limit");
  std::string again;
  const std::string codes = lzw_compress(input, std::string::npos).value_or("");
  require(lzw_expand(codes, input.size(), again) && again == input, "it did not come back");
}

/// These only have to come back.
void try_serf(std::string_view input) {
  static_cast<void>(ringlet::gossip::serf::decode(input));
  static_cast<void>(ringlet::gossip::parse_tags(input));
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::string_view input(reinterpret_cast<const char*>(data) + 1, size - 1);
  switch (data[0] % 6) {
    case 0:
      try_datagram(plain(), input);
      break;
    case 1:
      try_datagram(keyed(), input);
      break;
    case 2:
      try_stream(plain(), input);
      break;
    case 3:
      try_stream(keyed(), input);
      break;
    case 4:
      try_sealed_stream(input);
      break;
    default:
      try_lzw(input);
      try_serf(input);
  }
  return 0;
}
