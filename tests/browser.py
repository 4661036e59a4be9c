"""Opens a report in headless Chromium, and checks what every report must hold to."""

import html
import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

# A frame can be as narrow as a phone, which Chromium's own window cannot.
_PROBE = """<!doctype html><meta charset="utf-8"><pre id="out"></pre>
<iframe src="URL" style="width: 390px; height: 800px; border: 0"></iframe>
<iframe src="URL" style="width: 1280px; height: 800px; border: 0"></iframe>
<script>
addEventListener("load", () => {
  const pages = [...document.querySelectorAll("iframe")].map(frame => frame.contentDocument);
  const [page] = pages, all = [...page.querySelectorAll("*")], images = [...page.images];
  const svg = image => new TextDecoder().decode(
    Uint8Array.from(atob(image.src.split(",")[1]), letter => letter.charCodeAt(0)));
  const words = image =>
    new DOMParser().parseFromString(svg(image), "image/svg+xml").querySelectorAll("text");
  out.textContent = JSON.stringify({
    scripts: all.filter(element => element.matches("script, iframe, object, embed")
      || element.getAttributeNames().some(name => name.startsWith("on"))).length,
    addresses: all.flatMap(element => ["src", "href"].map(name => element.getAttribute(name)))
      .filter(address => address && !address.startsWith("data:")),
    loaded: page.defaultView.performance.getEntriesByType("resource").map(entry => entry.name),
    overflow: pages.map(({documentElement: root}) => root.scrollWidth - root.clientWidth),
    broken: images.filter(image => !image.naturalWidth).map(image => image.alt),
    text: page.body.innerText,
    headings: [...page.querySelectorAll("main h2")].map(heading => heading.textContent),
    figures: images.filter(image => image.naturalWidth)
      .map(image => [...words(image)].map(word => word.textContent)),
  });
});
</script>"""


def open_report(path):
    """Check a page, and return its `.text`, its `.headings`, and the labels of its `.figures`.

    It must hold no script, load nothing, link only to files that exist, decode all its images, and
    never scroll sideways on a phone or a laptop.
    """
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with tempfile.TemporaryDirectory() as scratch:
        probe = Path(scratch, "probe.html")
        probe.write_text(_PROBE.replace("URL", Path(path).absolute().as_uri()), encoding="utf-8")
        flags = (
            "--headless --no-sandbox --disable-gpu --disable-background-networking "
            "--disable-component-update --allow-file-access-from-files --dump-dom"
        )
        line = [chromium, *flags.split(), f"--user-data-dir={scratch}", probe.as_uri()]
        dom = subprocess.run(line, capture_output=True, check=True, timeout=120).stdout.decode()
    seen = json.loads(html.unescape(re.search('<pre id="out">(.*?)</pre>', dom, re.DOTALL)[1]))
    assert seen["scripts"] == 0, "the page holds a script"
    assert seen["loaded"] == [], "the page loads other files"
    for address in seen["addresses"]:
        assert address.startswith("#") or (Path(path).parent / address).is_file(), address
    assert seen["overflow"] == [0, 0], "the page scrolls sideways"
    assert seen["broken"] == [], "an image does not decode"
    return SimpleNamespace(**seen)
