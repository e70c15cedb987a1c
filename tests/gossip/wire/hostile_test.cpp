// Input that is broken, too large or meant for another cluster.
#include <ringlet/gossip/error.hpp>

#include "samples.hpp"
#include "support/catch.hpp"
#include "wire/bytes.hpp"
#include "wire/cipher.hpp"
#include "wire/limits.hpp"
#include "wire/lzw.hpp"
#include "wire/msgpack_map.hpp"

#include <bit>

using namespace ringlet;
using namespace ringlet::gossip;
using namespace ringlet::gossip::wire;
using namespace ringlet::gossip::wire::testing;

namespace {

datagram_transcript read_plain(std::string_view packet) {
  return read_datagram(envelope({}), packet);
}

std::error_code failure_of(std::string_view bytes) {
  return read_stream(envelope({}), bytes).failure;
}

/// Unlike `compound`, it wraps a single part, and takes up to 255.
std::string compound_of(const texts& parts) {
  std::string whole = hex("07");
  append_big_endian<std::uint8_t>(whole, parts.size());
  for (const std::string& part : parts) append_big_endian<std::uint16_t>(whole, part.size());
  for (const std::string& part : parts) whole += part;
  return whole;
}

std::string with_codes(std::string_view codes) {
  std::string message = hex("09");
  write_map(message, {{"Buf", codes}});
  return message;
}

std::string compressed(std::string_view message) {
  return with_codes(lzw_compress(message, std::string::npos).value_or(""));
}

/// LZW that expands as fast as it can, fills its table, and never clears it: 7,370,880 zeros, and
/// then 3,839 more for each repeat.
std::string bomb(std::size_t repeats) {
  std::string codes;
  std::uint32_t bits = 0;
  int bit_count = 0;
  const auto put = [&](std::uint32_t code, int width) {
    bits |= code << bit_count;
    for (bit_count += width; bit_count >= 8; bit_count -= 8, bits >>= 8)
      codes += static_cast<char>(bits);
  };
  put(0, 9);
  for (std::uint32_t code = 258; code < 4096; ++code)
    put(code, static_cast<int>(std::bit_width(code)));
  for (std::size_t i = 0; i < repeats; ++i) put(4095, 12);
  put(257, 19);
  return codes;
}

std::string user_of_size(std::size_t size) { return hex("08") + std::string(size - 1, 'x'); }

}  // namespace

TEST_CASE("a message that is cut short is dropped, or waited for", "[once]") {
  const address place = address::of(net::endpoint::loopback(1));
  const envelope keyed({.label = "lab", .keys = {sample_key()}});
  for (const envelope& layers : {envelope({}), keyed}) {
    const std::string packet = layers.seal_datagram(encode(alive{1, "a", place, "m"}), false);
    for (std::size_t size = 0; size < packet.size(); ++size)
      REQUIRE(read_datagram(layers, packet.substr(0, size)) == dropped());
    const std::string frame = layers.seal_stream(push_pull{true, {{{1, "a", place}}}, "s"}, true);
    for (std::size_t size = 0; size < frame.size(); ++size)
      REQUIRE(read_stream(layers, frame.substr(0, size), true) == stream_transcript{});
  }
}

TEST_CASE("a datagram with a wrong type, value or length is dropped", "[once]") {
  for (const char* packet : {"63 80",
                             "06 80",
                             "0d 80",
                             "02 90",
                             "02 81 01 01",
                             "02 81 a1'x' c1",
                             "02 81 a5'SeqNo' ff",
                             "02 81 a5'SeqNo' a0",
                             "02 81 a5'SeqNo' c3",
                             "02 81 a5'SeqNo' cf0000000100000000",
                             "00 81 a4'Node' 01",
                             "00 81 aa'SourcePort' ce00010000",
                             "02 dfffffffff",
                             "02 81 a1'x' ddffffffff",
                             "02 81 a1'x' dbffffffff",
                             "02 81 a1'x' c9ffffffff",
                             "04 80",
                             "04 81 a4'Addr' a5 0102030405",
                             "01 81 a6'Target' a3 010203",
                             "07",
                             "07 02 0001",
                             "0c 00",
                             "0c 6818b0f8 08 6869",
                             "09 80",
                             "09 82 a4'Algo' 01 a3'Buf' a4 00110404"}) {
    CAPTURE(packet);
    CHECK(read_plain(hex(packet)) == dropped());
  }
  CHECK(read_plain(hex("09 82 a4'Algo' 00 a3'Buf' a4 00110404")) == only(hex("08")));
}

TEST_CASE("an unusable source counts as absent", "[once]") {
  for (const char* packet : {"00 82 aa'SourceAddr' a3 010203 aa'SourcePort' 01",
                             "00 81 aa'SourceAddr' a4 7f000001", "00 81 aa'SourcePort' 01"})
    CHECK(read_plain(hex(packet)) == only(encode(ping{})));
}

TEST_CASE("a push/pull loses only its unusable entries", "[once]") {
  const std::string request =
      hex("06 82 a5'Nodes' 03 ac'UserStateLen' 01  81 a4'Addr' a1 00 "
          "82 a4'Addr' a4 7f000001 a5'State' 04  82 a4'Addr' a4 7f000001 a5'State' 03  's'");
  const entry kept{{.place = address::of(net::endpoint::loopback(0))}, state::left};
  CHECK(read_stream(envelope({}), request).messages ==
        texts{encode_for_stream(push_pull{false, {kept}, "s"})});
}

TEST_CASE("a bad or missing part leaves the others", "[once]") {
  const std::string good = sample_ack();
  const std::string with_crc = envelope({}).seal_datagram(good, true);
  CHECK(read_plain(compound_of({"", good, with_crc, compressed(compound_of({good, "?"}))})) ==
        datagram_transcript{{good, good}, 3});
  CHECK(read_plain(compressed(with_crc)) == dropped());
  const std::string three = compound_of({good, good, good});
  CHECK(read_plain(three.substr(0, three.size() - good.size() - 1)) ==
        datagram_transcript{{good}, 2});
}

TEST_CASE("values nest only so deep", "[once]") {
  const auto nested = [](std::size_t depth) {
    return hex("02 81 a1'x'") + std::string(depth, '\x91') + hex("c0");
  };
  CHECK(read_plain(nested(deepest_msgpack)) == only(encode(ack{})));
  CHECK(read_plain(nested(deepest_msgpack + 1)) == dropped());
  CHECK(read_plain(nested(60'000)) == dropped());
  CHECK(failure_of(nested(60'000)) == gossip_errc::malformed);
}

TEST_CASE("a datagram has only so many layers", "[once]") {
  for (const bool compressing : {false, true}) {
    const auto wrap = [&](const std::string& inner) {
      return compressing ? compressed(inner) : compound_of({inner});
    };
    std::string packet = sample_ack();
    for (std::size_t i = 0; i < most_datagram_layers; ++i) packet = wrap(packet);
    CHECK(read_plain(packet) == only(sample_ack()));
    CHECK(read_plain(wrap(packet)) == dropped());
  }
}

TEST_CASE("a datagram's size, parts and expansion are limited in total", "[once]") {
  CHECK(read_plain(user_of_size(longest_datagram)).messages.size() == 1);
  CHECK(read_plain(user_of_size(longest_datagram + 1)) == dropped());

  const auto parts = read_plain(compound_of(texts(5, compound_of(texts(255, user_of_size(1))))));
  CHECK(parts.messages.size() == 3 * std::size_t{255});
  CHECK(parts.invalid == 2);

  const std::string half = user_of_size(most_datagram_expansion / 2);
  CHECK(read_plain(compound_of(
            {compressed(half), compressed(half), compressed(sample_ack()), sample_ack()})) ==
        datagram_transcript{{half, half, sample_ack()}, 1});

  // What failed was work too.
  CHECK(read_plain(compound_of({with_codes(bomb(0)), compressed(half)})) ==
        datagram_transcript{.invalid = 2});
}

TEST_CASE("LZW stops at its limit, at an unknown code, and without an end", "[once]") {
  std::string out;
  const std::size_t size = 7'370'880 + (2 * 3839);
  CHECK(lzw_expand(bomb(2), size, out).has_value());
  CHECK(out.size() == size);
  CHECK(lzw_expand(bomb(2), size - 1, out).error() == gossip_errc::message_too_long);
  for (const char* codes : {"", "61 00", "02 03 02", "61 06 06 04"})
    CHECK(lzw_expand(hex(codes), size, out).error() == gossip_errc::malformed);
}

TEST_CASE("a stream is refused as soon as it declares too much", "[once]") {
  const envelope layers({.keys = {sample_key()}, .verify_incoming = false});
  const std::vector<std::pair<const char*, std::size_t>> limits = {
      {"0a", longest_sealed_frame},
      {"c8", longest_stream_payload},
      {"08 81 aa'UserMsgLen' ce", longest_stream_payload},
      {"06 81 ac'UserStateLen' ce", longest_stream_payload},
      {"06 81 a5'Nodes' ce", most_push_pull_entries},
      {"09 81 a3'Buf' db", longest_stream_message - 6}};
  for (const auto& [head, limit] : limits)
    for (const std::size_t declared : {limit, limit + 1}) {
      CAPTURE(head, declared);
      std::string bytes = hex(head);
      append_big_endian<std::uint32_t>(bytes, declared);
      stream_reader reader(false);
      reader.feed(bytes);
      CHECK(reader.next(layers).error() ==
            (declared > limit ? gossip_errc::message_too_long : std::error_code()));
      CHECK(reader.size() < 100);
    }
}

TEST_CASE("a stream message ends within its limit, also when expanded", "[once]") {
  const envelope plain({});
  stream_reader reader(false);
  reader.feed(hex("02 81 a1'x' ddffffffff"));
  const std::string item = hex("db 00100000") + std::string(mebibyte, 'x');
  std::size_t fed = 0;
  for (; fed < 2 * longest_stream_message && reader.next(plain); fed += mebibyte) reader.feed(item);
  CHECK(fed == longest_stream_message);
  CHECK(reader.next(plain).error() == gossip_errc::message_too_long);
  CHECK(reader.size() == 0);

  CHECK(failure_of(with_codes(bomb(100'000))) == gossip_errc::message_too_long);
}

TEST_CASE("a malformed stream is lost", "[once]") {
  for (const std::string& bytes :
       {hex("63"), hex("04"), hex("07"), hex("0c"), hex("02 c1"), hex("02 01"),
        hex("08 81 aa'UserMsgLen' ff"), hex("06 81 a5'Nodes' 01 07"), compressed(""),
        compressed(hex("02 81")), compressed(compressed(sample_ack())),
        compressed(hex("06 81 a5'Nodes' ce00100000"))})
    CHECK(read_stream(envelope({}), bytes + sample_ack()) ==
          stream_transcript{.failure = gossip_errc::malformed});
}

TEST_CASE("a long message may come a byte at a time, and its memory is released", "[once]") {
  // Were it parsed anew for each byte, this would take hours.
  const envelope plain({});
  const std::size_t size = 200'000;
  const std::string bytes = hex("02 81 a1'x' dd00030d40") + std::string(size, '\0') + hex("02");
  CHECK(read_stream(plain, bytes, false, 1) == stream_transcript{{encode(ack{})}});

  stream_reader reader(false);
  reader.feed(bytes);
  CHECK(reader.next(plain).value().has_value());
  CHECK(reader.size() > size);
  CHECK_FALSE(reader.next(plain).value().has_value());
  CHECK(reader.size() < 100);
  reader.feed(hex("80"));
  CHECK(reader.next(plain).value().has_value());
}

TEST_CASE("another cluster's label or key is told apart", "[once]") {
  const key ours = sample_key();
  const key theirs = key::generate();
  struct mismatch {
    envelope_options sender, receiver;
    std::error_code failure{};
  };
  const std::vector<mismatch> cases = {
      {{.label = "a"}, {}, gossip_errc::wrong_label},
      {{}, {.label = "a"}, gossip_errc::wrong_label},
      {{.label = "a"}, {.label = "b"}, gossip_errc::wrong_label},
      {{.label = "ab"}, {.label = "a"}, gossip_errc::wrong_label},
      {{.keys = {theirs, ours}}, {.keys = {ours}}, gossip_errc::wrong_key},
      {{}, {.keys = {ours}}, gossip_errc::peer_is_plaintext},
      {{.keys = {ours}, .verify_outgoing = false},
       {.keys = {ours}},
       gossip_errc::peer_is_plaintext},
      {{.keys = {ours}, .verify_outgoing = false}, {}},
      {{}, {.keys = {ours}, .verify_incoming = false}},
      {{.keys = {ours}}, {.keys = {theirs, ours}, .verify_incoming = false}}};
  for (const auto& [from, to, failure] : cases) {
    const envelope sender(from);
    const envelope receiver(to);
    CAPTURE(from.label, to.label, failure);
    CHECK(read_stream(receiver, sender.seal_stream(ack{7}, true), true, 1) ==
          stream_transcript{failure ? texts{} : texts{sample_ack()}, failure});
    CHECK(read_datagram(receiver, sender.seal_datagram(sample_ack(), true)) ==
          (failure ? dropped() : only(sample_ack())));
  }
  CHECK(failure_of(envelope({.keys = {ours}}).seal_stream(error{"no"}, false)) ==
        gossip_errc::peer_encrypts);
}

TEST_CASE("no change to an encrypted datagram goes unnoticed", "[once]") {
  const envelope layers({.label = "a", .keys = {sample_key()}});
  std::string packet = layers.seal_datagram(user_of_size(16), false);
  for (char& byte : packet) {
    byte ^= 1;
    REQUIRE(read_datagram(layers, packet) == dropped());
    byte ^= 1;
  }
  CHECK(read_datagram(layers, packet) == only(user_of_size(16)));
  packet[2] = 'b';
  CHECK(read_datagram(envelope({.label = "b", .keys = {sample_key()}}), packet) == dropped());
}

TEST_CASE("version 0 is taken only with proper padding", "[once]") {
  const cipher aes(sample_key());
  const auto opens = [&](const std::string& padded) {
    std::string sealed;
    aes.seal(padded, "", sealed);
    sealed[0] = 0;
    std::vector<char> plain;
    return aes.open(sealed, "", plain);
  };
  CHECK(opens(std::string(16, 16)));
  for (const std::string& bad : {std::string(), std::string(15, 1), std::string(16, 0),
                                 std::string(32, 17), std::string(15, 1) + '\2'})
    CHECK_FALSE(opens(bad));
}
