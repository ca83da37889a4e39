# Lower-case Cyrillic, Greek and other letters that pass for Latin ones.
look_alikes:
  {a: "аαɑ", b: "вβь", c: "сϲ", d: "ԁ", e: "еε", g: "ɡ", h: "һн", i: "іιı", j: "ј", k: "кκ", l: "ӏ", m: "м",
   "n": "η", o: "оοօ", p: "рρ", q: "ԛ", s: "ѕ", t: "тτ", u: "υս", v: "ν", w: "ԝω", x: "хχ", "y": "уγ", z: "ζ"}
# `notes.docx` is a file, not a host. Endings that are also top-level domains (zip, md, py) are left out.
file_endings: [txt, pdf, doc, docx, xls, xlsx, ppt, pptx, csv, json, yaml, xml, html, png, jpg, jpeg, gif, log]
