// On a phone the sidebar covers the page, so choosing a page in it closes it.

if (!window.closesSidebar) {
  const close = () => document.querySelector('[data-testid="stSidebarCollapseButton"] [aria-expanded="true"]')?.click();
  const clicked = ({ target }) => {
    if (target.closest?.('[data-testid="stSidebar"] a') && matchMedia("(max-width: 736px)").matches) setTimeout(close);
  };
  window.closesSidebar = true;
  addEventListener("click", clicked, true); // before Streamlit takes the link away
}
