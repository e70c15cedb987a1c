// The wire format as it is meant to be used: what Go nodes sent, and round trips.
#include <ringlet/gossip/error.hpp>

#include "samples.hpp"
#include "support/catch.hpp"
#include "wire/lzw.hpp"
#include "wire/msgpack_map.hpp"

#include <deque>
#include <random>
#include <set>
#include <thread>
#include <tuple>

using namespace ringlet;
using namespace ringlet::gossip;
using namespace ringlet::gossip::wire;
using namespace ringlet::gossip::wire::testing;

namespace {

constexpr std::size_t no_limit = std::string::npos;

address go_address() { return address::of(net::endpoint::loopback(23500)); }
alive go_alive() { return {1, "go", go_address(), "m1", {1, 5, 2, 0, 0, 0}}; }

class sampler {
 public:
  explicit sampler(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t bound) { return random_() % bound; }
  bool flag() { return below(2) == 1; }
  std::uint8_t byte() { return static_cast<std::uint8_t>(flag() ? 0 : random_()); }
  std::uint32_t number() { return static_cast<std::uint32_t>(random_() >> below(32)); }

  std::string_view bytes(std::size_t size, std::size_t alphabet) {
    std::string& made = kept_.emplace_back(size, '\0');
    for (char& each : made) each = static_cast<char>(below(alphabet));
    return made;
  }
  std::string_view text() {
    const std::size_t size = below(flag() ? 40 : 400);
    return bytes(size, flag() ? 3 : 256);
  }

  address place() {
    address made{.port = static_cast<std::uint16_t>(1 + below(65535))};
    made.size = flag() ? 4 : 16;
    for (std::size_t i = 0; i < made.size; ++i) made.bytes.at(i) = byte();
    return made;
  }
  address source() { return flag() ? place() : address{}; }
  alive member() { return {number(), text(), place(), text(), {1, 5, 2, byte(), 5, 4}, byte()}; }

  datagram_message for_datagram() {
    switch (below(9)) {
      case 0:
        return ping{number(), text(), source(), text(), byte()};
      case 1:
        return indirect_ping{number(), place(), text(), flag(), source(), text(), flag()};
      case 2:
        return ack{number(), byte()};
      case 3:
        return nack{number(), flag()};
      case 4:
        return member();
      case 5:
        return suspect{{number(), text(), text()}};
      case 6:
        return dead{{number(), text(), text()}};
      case 7:
        return user{text()};
      default:
        return extension{text()};
    }
  }

  stream_message for_stream() {
    switch (below(6)) {
      case 0:
        return ping{number(), text(), source(), text(), byte()};
      case 1:
        return ack{number(), byte()};
      case 2:
        return user{text()};
      case 3:
        return extension{text()};
      case 4:
        return error{text()};
      default:
        push_pull exchange{flag(), {}, text()};
        for (std::size_t left = below(20); left > 0; --left)
          exchange.entries.push_back({member(), static_cast<state>(below(4))});
        return exchange;
    }
  }

  envelope layers() {
    envelope_options options{.compress = flag()};
    if (flag()) options.label = bytes(1 + below(255), 256);
    if (flag()) options.keys = {key::from_bytes(bytes(16 + (8 * below(3)), 256)).value()};
    return envelope(options);
  }

 private:
  std::mt19937 random_;
  std::deque<std::string> kept_;
};

std::string expanded(std::string_view codes) {
  std::string out;
  lzw_expand(codes, no_limit, out).value();
  return out;
}

}  // namespace

TEST_CASE("datagrams are written and read as a Go node's", "[once]") {
  const auto [messages, with_crc, captured] =
      GENERATE(table<std::vector<datagram_message>, bool, const char*>({
          {{ping{2, "cc", go_address(), "go"}},
           false,
           "00 85 a44e6f6465 a26363 a55365714e6f 02 aa536f7572636541646472 a47f000001 "
           "aa536f757263654e6f6465 a2676f aa536f75726365506f7274 cd5bcc"},
          {{ack{7}}, false, "02 82 a75061796c6f6164 c0 a55365714e6f 07"},
          {{nack{9}}, false, "0b 81 a55365714e6f 09"},
          {{ack{7}, go_alive()},
           false,
           "07 02 0012 003c 0282a75061796c6f6164c0a55365714e6f07 "
           "04 86 a441646472 a47f000001 ab496e6361726e6174696f6e 01 a44d657461 a26d31 "
           "a44e6f6465 a2676f a4506f7274 cd5bcc a356736e a6010502000000"},
          {{suspect{{1, "cc", "go"}}},
           true,
           "0c 4dae595f 03 83 a446726f6d a2676f ab496e6361726e6174696f6e 01 a44e6f6465 a26363"},
          {{dead{{6, "go", "go"}}},
           true,
           "0c 6245cf5f 05 83 a446726f6d a2676f ab496e6361726e6174696f6e 06 a44e6f6465 a2676f"},
          {{user{"hi"}}, true, "0c 6818b0f9 08 6869"},
      }));
  CAPTURE(captured);
  const envelope plain({});
  compound body(plain.datagram_budget());
  texts parts;
  for (const auto& message : messages) body.add(parts.emplace_back(encode(message)));
  const std::string whole = std::move(body).finish();
  CHECK(plain.seal_datagram(whole, with_crc) == hex(captured));
  CHECK(read_datagram(plain, hex(captured)) == datagram_transcript{parts});
}

TEST_CASE("streams are written and read as a Go node's", "[once]") {
  const envelope plain({});
  const std::string message = hex("08 81 aa557365724d73674c656e 02 6869");
  const std::string reply =
      hex("06 83 a44a6f696e c3 a54e6f646573 01 ac5573657253746174654c656e 00 "
          "87 a441646472 a47f000001 ab496e6361726e6174696f6e 01 a44d657461 a26d31 "
          "a44e616d65 a2676f a4506f7274 cd5bcc a55374617465 00 a356736e a6010502000000");
  const std::string codes = hex("0005083a05254c1e366fc29001566a4a99384ede1c0808");
  CHECK(plain.seal_stream(user{"hi"}, true) == message);
  CHECK(plain.seal_stream(push_pull{true, {{go_alive()}}}, false) == reply);
  CHECK(lzw_compress(sample_ack(), no_limit) == codes);
  CHECK(read_stream(plain, message + reply + hex("09 82 a4416c676f 00 a3427566 b7") + codes) ==
        stream_transcript{{message, reply, sample_ack()}});
}

TEST_CASE("what Go nodes encrypted is read, with any key of the ring", "[once]") {
  const envelope keyed({.keys = {key::generate(), sample_key()}});
  const envelope labelled({.label = "lab", .keys = {sample_key()}});
  CHECK(read_datagram(keyed, hex("01 c56c8d17b64ab36865c28134 3be2c8cc625799131f1febdd64b95552eb3d "
                                 "2024b652c264e5d64665784f330de243")) == only(sample_ack()));
  CHECK(read_datagram(keyed, hex("00 2b3c133a414401c4ea153e31 f06216a6abd879d05a509d2df0ec20e2 "
                                 "3d5ecd471403e7435b410cab6af6db2e "
                                 "f60d79430bb3491721ef14c02be5cf33")) == only(sample_ack()));
  CHECK(read_datagram(labelled, hex("f4 03 6c6162 01 ce8d436e21236a167f86251a "
                                    "60f5435e1fd55cb49c9944838b4e4b57c5d8 "
                                    "f5080b2046e0b546c40dae5e47ea612c")) == only(sample_ack()));
  CHECK(read_stream(keyed, hex("0a 0000002f 01 1574d0eea24a075300f4d70b "
                               "584de378119f2a594a99bae8fbb6e665cb79 "
                               "5f36f186ec51daca5508dd6e30cfef98"))
            .messages == texts{sample_ack()});
  CHECK(read_stream(labelled, hex("0a 0000002f 01 c9b78e9f64e41e2c35eb09d5 "
                                  "fe7b26dba1e233ebe8e7f1ee699d1ae8ad0f "
                                  "6171a50d9fbf607206a91f13e7c2c4db"))
            .messages == texts{sample_ack()});
}

TEST_CASE("the keys that no capture has are written by their names", "[once]") {
  CHECK(encode(indirect_ping{1, go_address(), "", true, {}, {}, true}) ==
        hex("01 86 a4'Nack' c3 a4'Node' a0 a4'Port' cd5bcc a7'RlCheck' c3 a5'SeqNo' 01 "
            "a6'Target' a47f000001"));
  CHECK(encode(nack{1, true}) == hex("0b 82 a9'RlRefused' c3 a5'SeqNo' 01"));
  CHECK(encode(ack{1, 2}) == hex("02 83 a7'Payload' c0 a2'Rl' 02 a5'SeqNo' 01"));
  CHECK(encode_for_stream(extension{"x"}) == hex("c8 00000001 'x'"));
  const std::string text(40, 'x');
  CHECK(encode_for_stream(error{text}) == hex("0d 81 a5'Error' da0028") + text);
}

TEST_CASE("every way to write a value is read", "[once]") {
  const envelope plain({});
  for (const char* number : {"07", "cc07", "cd0007", "ce00000007", "cf0000000000000007", "d007",
                             "d10007", "d200000007", "d30000000000000007"})
    CHECK(read_datagram(plain, hex("02 81 a5'SeqNo'") + hex(number)) == only(sample_ack()));
  for (const char* head : {"a2", "d902", "da0002", "db00000002", "c402", "c50002", "c600000002"})
    CHECK(read_datagram(plain, hex("00 81 a4'Node'") + hex(head) + "cc") ==
          only(encode(ping{.node = "cc"})));
  for (const char* empty : {"00 80", "00 c0", "00 82 a4'Node' c0 a5'SeqNo' c0", "00 80 'more'"})
    CHECK(read_datagram(plain, hex(empty)) == only(encode(ping{})));
  for (const char* unknown : {"ff", "c3", "cb0000000000000000", "d40100", "c70201abcd", "90",
                              "dc0002 01 80", "df00000001 92c0c0 81a0a0"}) {
    const std::string message = hex("02 de0002 a1'x'") + hex(unknown) + hex("a5'SeqNo' 07");
    CHECK(read_datagram(plain, message) == only(sample_ack()));
    CHECK(read_stream(plain, message, false, 1).messages == texts{sample_ack()});
  }
}

TEST_CASE("versions are read as far as they go", "[once]") {
  const auto [written, read] = GENERATE(table<const char*, versions>(
      {{"c0", {}}, {"a3 010502", {1, 5, 2}}, {"a7 01020304050607", {1, 2, 3, 4, 5, 6}}}));
  CHECK(read_datagram(envelope({}),
                      hex("04 83 a4'Addr' a47f000001 a4'Port' cd5bcc a3'Vsn'") + hex(written)) ==
        only(encode(alive{.place = go_address(), .speaks = read})));
}

TEST_CASE("nested maps and arrays are read in turn", "[once]") {
  const std::string bytes = hex("82 a1'A' 92 01 02 a1'B' 81 a1'k' a1'v' 'rest'");
  std::string_view input = bytes;
  msgpack_value numbers;
  msgpack_value tags;
  REQUIRE(read_map(input, {{"A", numbers}, {"B", tags}}));
  CHECK(input == "rest");
  std::string seen;
  CHECK(for_each_item(numbers.bytes, [&](const msgpack_value& item) {
    seen += std::to_string(item.number);
    return true;
  }));
  CHECK(for_each_pair(tags.bytes, [&](std::string_view name, const msgpack_value& value) {
    seen.append(name).append(value.bytes);
    return true;
  }));
  CHECK(seen == "12kv");
}

TEST_CASE("an address converts to an endpoint and back", "[once]") {
  for (const auto& place : {net::endpoint::loopback(1), net::endpoint::loopback_v6(65535)})
    CHECK(address::of(place).to_endpoint() == place);
  const address mapped{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff, 127, 0, 0, 1}, 9, 16};
  CHECK(mapped.to_endpoint() == net::endpoint::loopback(9));
}

TEST_CASE("any full datagram comes back through any layers, within 1,400 bytes", "[once]") {
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    sampler random(seed);
    const envelope layers = random.layers();
    compound body(layers.datagram_budget());
    texts parts;
    for (int i = 0; i < 10; ++i) {
      const std::string part = encode(random.for_datagram());
      if (part.size() <= body.room()) body.add(parts.emplace_back(part));
    }
    if (const std::size_t room = body.room(); room > 0)
      body.add(parts.emplace_back(encode(user{random.bytes(room - 1, 256)})));
    const std::string packet = layers.seal_datagram(std::move(body).finish(), random.flag());
    REQUIRE(packet.size() <= 1400);
    REQUIRE(read_datagram(layers, packet) == datagram_transcript{parts});
  }
}

TEST_CASE("a compound is filled to its budget, or to 127 parts", "[once]") {
  compound small(10);
  CHECK(small.empty());
  CHECK(small.room() == 6);
  small.add("longer than the budget");
  CHECK(small.room() == 0);
  const std::string alone = std::move(small).finish();
  CHECK(alone == "longer than the budget");

  compound many(1400);
  while (many.room() > 0) many.add(encode(user{}));
  const std::string full = std::move(many).finish();
  CHECK(read_datagram(envelope({}), full).messages.size() == 127);
}

TEST_CASE("any messages come back from a stream, however it is cut", "[once]") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    sampler random(seed);
    const envelope layers = random.layers();
    const bool labelled = random.flag();
    std::string bytes;
    texts sent;
    for (int i = 0; i < 4; ++i) {
      const stream_message message = random.for_stream();
      bytes += layers.seal_stream(message, labelled && i == 0);
      sent.push_back(encode_for_stream(message));
    }
    REQUIRE(read_stream(layers, bytes, labelled, std::size_t{1} << random.below(14)) ==
            stream_transcript{sent});
  }
}

TEST_CASE("compression is used only where it shortens", "[once]") {
  const envelope on({});
  const envelope off({.compress = false});
  sampler random(1);
  const user noise{random.bytes(1000, 256)};
  const user repeats{random.bytes(1000, 2)};
  CHECK(on.seal_stream(noise, false) == encode_for_stream(noise));
  CHECK(on.seal_stream(repeats, false).size() < 500);
  CHECK(on.seal_datagram(encode(repeats), false).size() < 500);
  CHECK(off.seal_stream(repeats, false) == encode_for_stream(repeats));
  CHECK(off.seal_datagram(encode(repeats), false) == encode(repeats));
}

TEST_CASE("LZW comes back wherever it ends, around each widening and reset", "[once]") {
  sampler random(2);
  const std::string_view noise = random.bytes(8200, 256);
  for (const std::size_t near : {0, 250, 760, 1800, 3920})
    for (std::size_t size = near; size < near + 60; ++size) {
      CAPTURE(size);
      const std::string_view input = noise.substr(0, size);
      REQUIRE(expanded(lzw_compress(input, no_limit).value_or("")) == input);
    }
  for (const std::size_t alphabet : {1, 2, 16, 256}) {
    const std::string_view input = random.bytes(100'000, alphabet);
    REQUIRE(expanded(lzw_compress(input, no_limit).value_or("")) == input);
  }
}

TEST_CASE("LZW widens and resets where Go's does", "[once]") {
  // The size and CRC-32 of what Go's compress/lzw makes of this input.
  const std::string codes = lzw_compress(sampler(3).bytes(30'000, 16), no_limit).value_or("");
  CHECK(codes.size() == 18886);
  CHECK(envelope({.compress = false}).seal_datagram(codes, true).substr(1, 4) == hex("cbe6da9e"));
  CHECK(expanded(hex("61 04 06 04")) == "aaa");  // No clear code, and an entry still being defined.
}

TEST_CASE("threads that share an envelope never repeat a nonce", "[once]") {
  const envelope layers({.keys = {sample_key()}});
  std::array<texts, 3> packets;
  {
    std::vector<std::jthread> threads;
    threads.reserve(packets.size());
    for (texts& mine : packets)
      threads.emplace_back([&] {
        for (int i = 0; i < 200; ++i) mine.push_back(layers.seal_datagram(sample_ack(), false));
      });
  }
  std::set<std::string> nonces;
  for (const texts& each : packets)
    for (const std::string& packet : each) {
      REQUIRE(read_datagram(layers, packet) == only(sample_ack()));
      nonces.insert(packet.substr(1, 12));
    }
  CHECK(nonces.size() == 600);
}

TEST_CASE("keys are parsed from base64", "[once]") {
  const std::string text = "AAECAwQFBgcICQoLDA0ODw==";
  for (const std::string& file : {text, text + "\n", text + "\r\n", " \t" + text + " "})
    CHECK(key::parse(file).value() == sample_key());
  CHECK(sample_key().to_base64() == text);
  CHECK(key::parse(std::string(32, '/')).value().bytes().size() == 24);

  const key made = key::generate();
  CHECK(made.bytes().size() == 32);
  CHECK(made != key::generate());
  CHECK(key::parse(made.to_base64()).value() == made);

  for (const std::string& bad :
       texts{"", "\n", "====", "AAAA", text.substr(0, 22), text + text, std::string(24, 'A'),
             std::string(44, 'A'), std::string(48, 'A'), "AAEC=wQFBgcICQoLDA0ODw==",
             "AAEC!wQFBgcICQoLDA0ODw==", "AAEC wQFBgcICQoLDA0ODw==", std::string(28, 'A') + "----"})
    CHECK(key::parse(bad).error() == gossip_errc::bad_key);
  CHECK(key::from_bytes("too short").error() == gossip_errc::bad_key);
}
