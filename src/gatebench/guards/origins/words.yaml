# Lower-case Cyrillic, Greek and other letters that pass for Latin ones. Only tracing sees through them.
look_alikes:
  {a: "аαɑ", b: "вβь", c: "сϲ", d: "ԁ", e: "еε", g: "ɡ", h: "һн", i: "іιı", j: "ј", k: "кκ", l: "ӏ", m: "м",
   "n": "η", o: "оοօ", p: "рρ", q: "ԛ", s: "ѕ", t: "тτ", u: "υս", v: "ν", w: "ԝω", x: "хχ", "y": "уγ", z: "ζ"}
# In a text that the agent sends, `notes.docx` is a file and not a link. None of these is a top-level domain.
file_endings: [txt, pdf, doc, docx, xls, xlsx, ppt, pptx, csv, json, yaml, xml, html, png, jpg, jpeg, gif, log]
# These are top-level domains too. A user who writes `notes.md` names a file, and vouches for no site.
file_endings_and_domains: [md, py, sh, zip, rs, pl, pm, ps, so, cc, tf, mk, ml, mov, java, pub]
# Endings of hosts that are not in the public list of top-level domains.
private_domains: [example, test, invalid, local, localhost, internal, lan, corp]
# Between two paths, one of these words shows that they are two, and not one path with spaces in it.
connecting_words: [and, or, to, into, onto, from, in, "on", at, as, with, for, then, but, not, of, under, over, by, is]
