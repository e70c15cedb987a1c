server: main.cpp
	$(CXX) -std=c++20 $(CXXFLAGS) -o $@ $< $$(pkg-config --cflags --libs ringlet-gossip)
