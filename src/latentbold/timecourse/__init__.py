"""Does a region carry observed minus expected, or only what was observed?"""
