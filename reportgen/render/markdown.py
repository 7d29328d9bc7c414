"""A user's Markdown as safe HTML: raw HTML stays text, and nothing is fetched."""

from markdown_it import MarkdownIt
from markupsafe import Markup

from reportgen.errors import ConfigError, Problem, quoted

LINKS = ("http://", "https://", "mailto:")


def markdown(text: str, where: str = "text") -> Markup:
    """Headings are moved below the section's own, whose level is 2."""
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    headings = [token for token in tokens if token.type in ("heading_open", "heading_close")]
    top = min((token.tag for token in headings), default="")
    for token in headings:
        token.tag = "h3" if token.tag == top else "h4"
    for token in tokens:
        for child in token.children or ():
            if child.type == "image":
                line = f"{where}, line {token.map[0] + 1}" if token.map else where
                what = f"has the image {quoted(child.attrGet('src'))}, and a text section cannot hold images."
                raise ConfigError(Problem(line, what, "Remove it, or describe it in words."))
            if child.type == "link_open" and not str(child.attrGet("href")).lower().startswith(LINKS):
                child.attrs = {}  # it would point at a file that the reader does not have
    return Markup(parser.renderer.render(tokens, parser.options, {}))
