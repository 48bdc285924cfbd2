//! What a person can read and click: controls, and the items that menus, tabs, lists and trees draw themselves.

use std::iter::successors;

use godot::{
    classes::{
        BaseButton, Control, FoldableContainer, ItemList, LineEdit, MenuBar, MenuButton, OptionButton, PopupMenu,
        RichTextLabel, TabBar, TabContainer, Tree, TreeItem, node::AutoTranslateMode, tree_item::TreeCellMode,
    },
    prelude::*,
};

use crate::base::scene::branch;

/// What stands between the texts of a menu and of its item.
pub(crate) const SEPARATOR: &str = " > ";

#[derive(Clone, PartialEq)]
pub(crate) enum Widget {
    Control(Gd<Control>),
    MenuTitle(Gd<MenuBar>, i32),
    MenuItem(Gd<PopupMenu>, i32),
    Tab(Gd<TabBar>, i32),
    ListItem(Gd<ItemList>, i32),
    /// With its column.
    TreeCell(Gd<Tree>, Gd<TreeItem>, i32),
    FoldTitle(Gd<FoldableContainer>),
}

#[derive(Clone, PartialEq)]
pub(crate) struct Caption {
    /// As the scene or script has it.
    pub source: String,
    /// As it is drawn, which may be a translation.
    pub shown: String,
}

impl Caption {
    pub(crate) fn new(node: &Gd<Node>, source: &GString, mode: AutoTranslateMode) -> Self {
        let shown = match mode {
            AutoTranslateMode::DISABLED => source.clone(),
            AutoTranslateMode::ALWAYS => node.tr(&StringName::from(source)),
            _ => node.atr(source),
        };
        Self { source: source.to_string().trim().into(), shown: shown.to_string().trim().into() }
    }

    fn of_control(control: &Gd<Control>) -> Self {
        let node = control.clone().upcast();
        let mut source = control.get("text").try_to::<GString>().unwrap_or_default();
        if let Ok(field) = control.clone().try_cast::<LineEdit>() {
            if source.is_empty() {
                source = field.get_placeholder();
            } else if field.is_secret() {
                source = GString::new();
            }
        }
        let caption = Self::new(&node, &source, AutoTranslateMode::INHERIT);
        match node.try_cast::<RichTextLabel>() {
            Ok(label) => Self { shown: label.get_parsed_text().to_string().trim().into(), ..caption },
            Err(_) => caption,
        }
    }
}

impl Widget {
    /// The items that this node draws.
    pub(crate) fn drawn_by(node: &Gd<Node>) -> Vec<Self> {
        if let Ok(menu) = node.clone().try_cast::<PopupMenu>() {
            let items = (0..menu.get_item_count()).filter(|at| !menu.is_item_separator(*at));
            items.map(|at| Self::MenuItem(menu.clone(), at)).collect()
        } else if let Ok(bar) = node.clone().try_cast::<MenuBar>() {
            let titles = (0..bar.get_menu_count()).filter(|at| !bar.is_menu_hidden(*at) && !bar.is_native_menu());
            titles.map(|at| Self::MenuTitle(bar.clone(), at)).collect()
        } else if let Ok(bar) = node.clone().try_cast::<TabBar>() {
            let tabs = (0..bar.get_tab_count()).filter(|at| !bar.is_tab_hidden(*at));
            tabs.map(|at| Self::Tab(bar.clone(), at)).collect()
        } else if let Ok(list) = node.clone().try_cast::<ItemList>() {
            (0..list.get_item_count()).map(|at| Self::ListItem(list.clone(), at)).collect()
        } else if let Ok(tree) = node.clone().try_cast::<Tree>() {
            cells(&tree)
        } else if let Ok(fold) = node.clone().try_cast::<FoldableContainer>() {
            vec![Self::FoldTitle(fold)]
        } else {
            Vec::new()
        }
    }

    /// The items that a person finds in this node, with those of the menus that it opens.
    pub(crate) fn offered_by(node: &Gd<Node>) -> Vec<Self> {
        let mut pending = match (node.clone().try_cast::<TabContainer>(), node.clone().try_cast::<BaseButton>()) {
            (Ok(tabs), _) => tabs.get_tab_bar().map(|bar| Self::drawn_by(&bar.upcast())).unwrap_or_default(),
            (_, Ok(button)) => Self::Control(button.upcast()).menu_items(),
            _ => Self::drawn_by(node),
        };
        pending.reverse();
        let mut items = Vec::new();
        while let Some(item) = pending.pop() {
            pending.extend(item.menu_items().into_iter().rev());
            items.push(item);
        }
        items
    }

    /// The menu that a click on it opens.
    fn menu(&self) -> Option<Gd<PopupMenu>> {
        match self {
            Self::MenuTitle(bar, at) => bar.get_menu_popup(*at),
            Self::MenuItem(menu, at) => menu.get_item_submenu_node(*at),
            Self::Control(control) => match control.clone().try_cast::<MenuButton>() {
                Ok(button) => button.get_popup(),
                Err(other) => other.try_cast::<OptionButton>().ok()?.get_popup(),
            },
            _ => None,
        }
    }

    fn menu_items(&self) -> Vec<Self> {
        self.menu().map(|menu| Self::drawn_by(&menu.upcast())).unwrap_or_default()
    }

    /// What opens this menu. A context menu has nothing of the kind.
    pub(crate) fn opener_of(menu: &Gd<PopupMenu>) -> Option<Self> {
        let parent = menu.get_parent()?;
        let button = parent.clone().try_cast::<BaseButton>().ok().map(|button| Self::Control(button.upcast()));
        let candidates = button.map_or_else(|| Self::drawn_by(&parent), |button| vec![button]);
        candidates.into_iter().find(|candidate| candidate.menu().as_ref() == Some(menu))
    }

    /// What it is an item of: the opener of its menu, the first cell of its row, or the row above that.
    pub(crate) fn parent(&self) -> Option<Self> {
        match self {
            Self::MenuItem(menu, _) => Self::opener_of(menu),
            Self::TreeCell(tree, row, 0) => Some(Self::TreeCell(tree.clone(), rows_above(tree, row).next()?, 0)),
            Self::TreeCell(tree, row, _) => Some(Self::TreeCell(tree.clone(), row.clone(), 0)),
            _ => None,
        }
    }

    /// It, and then its parents.
    pub(crate) fn lineage(&self) -> impl Iterator<Item = Self> + use<> {
        successors(Some(self.clone()), Self::parent)
    }

    /// The control that it is, or the node that draws it.
    pub(crate) fn node(&self) -> Gd<Node> {
        match self {
            Self::Control(control) => control.clone().upcast(),
            Self::MenuTitle(bar, _) => bar.clone().upcast(),
            Self::MenuItem(menu, _) => menu.clone().upcast(),
            Self::Tab(bar, _) => bar.clone().upcast(),
            Self::ListItem(list, _) => list.clone().upcast(),
            Self::TreeCell(tree, ..) => tree.clone().upcast(),
            Self::FoldTitle(fold) => fold.clone().upcast(),
        }
    }

    /// The node that a scene's author knows it by, which is not one that the engine made for its own use.
    pub(crate) fn owner(&self) -> Gd<Node> {
        let node = self.lineage().last().map_or_else(|| self.node(), |outermost| outermost.node());
        match (self, node.get_parent()) {
            (Self::Tab(..), Some(parent)) if parent.is_class("TabContainer") => parent,
            _ => node,
        }
    }

    /// Whether it has outlived what the game did since it was found.
    pub(crate) fn exists(&self) -> bool {
        let is_there = match self {
            Self::Control(control) => control.is_instance_valid(),
            Self::MenuTitle(bar, at) => bar.is_instance_valid() && *at < bar.get_menu_count(),
            Self::MenuItem(menu, at) => menu.is_instance_valid() && *at < menu.get_item_count(),
            Self::Tab(bar, at) => bar.is_instance_valid() && *at < bar.get_tab_count(),
            Self::ListItem(list, at) => list.is_instance_valid() && *at < list.get_item_count(),
            Self::TreeCell(tree, row, at) => {
                tree.is_instance_valid() && row.is_instance_valid() && *at < tree.get_columns()
            }
            Self::FoldTitle(fold) => fold.is_instance_valid(),
        };
        is_there && self.node().is_inside_tree()
    }

    pub(crate) fn caption(&self) -> Caption {
        let (source, mode) = match self {
            Self::Control(control) => return Caption::of_control(control),
            Self::MenuTitle(bar, at) => (bar.get_menu_title(*at), AutoTranslateMode::INHERIT),
            Self::MenuItem(menu, at) => (menu.get_item_text(*at), menu.get_item_auto_translate_mode(*at)),
            Self::Tab(bar, at) => (bar.get_tab_title(*at), AutoTranslateMode::INHERIT),
            Self::ListItem(list, at) => (list.get_item_text(*at), list.get_item_auto_translate_mode(*at)),
            Self::TreeCell(_, row, at) => (row.get_text(*at), row.get_auto_translate_mode(*at)),
            Self::FoldTitle(fold) => (fold.get_title(), AutoTranslateMode::INHERIT),
        };
        Caption::new(&self.node(), &source, mode)
    }

    /// Its text after those of the items that lead to it, such as `File > Open`.
    pub(crate) fn full_text(&self) -> String {
        // An option button's text is its present choice, which does not lead to the others.
        let parents = self.lineage().skip(1).filter(|parent| !parent.node().is_class("OptionButton"));
        let mut texts: Vec<_> = parents.map(|parent| parent.caption().shown).filter(|text| !text.is_empty()).collect();
        texts.reverse();
        texts.push(self.caption().shown);
        texts.join(SEPARATOR)
    }

    pub(crate) fn is_disabled(&self) -> bool {
        match self {
            Self::Control(control) if control.is_class("BaseButton") => control.get("disabled").booleanize(),
            Self::Control(control) if control.is_class("Slider") => !control.get("editable").booleanize(),
            Self::MenuTitle(bar, at) => bar.is_menu_disabled(*at),
            Self::MenuItem(menu, at) => menu.is_item_disabled(*at),
            Self::Tab(bar, at) => bar.is_tab_disabled(*at),
            Self::ListItem(list, at) => list.is_item_disabled(*at),
            Self::Control(_) | Self::TreeCell(..) | Self::FoldTitle(_) => false,
        }
    }

    /// Whether an item is selected or checked.
    pub(crate) fn is_selected(&self) -> bool {
        match self {
            Self::MenuItem(menu, at) => menu.is_item_checked(*at),
            Self::Tab(bar, at) => bar.get_current_tab() == *at,
            Self::ListItem(list, at) => list.is_selected(*at),
            Self::TreeCell(_, row, at) if row.get_cell_mode(*at) == TreeCellMode::CHECK => row.is_checked(*at),
            Self::TreeCell(_, row, at) => row.is_selected(*at),
            Self::Control(_) | Self::MenuTitle(..) | Self::FoldTitle(_) => false,
        }
    }

    /// The control that takes a click on it.
    pub(crate) fn surface(&self) -> Option<Gd<Control>> {
        match self {
            Self::MenuItem(menu, _) => menu_surface(menu),
            _ => self.node().try_cast().ok(),
        }
    }
}

/// The control on which a menu draws its items.
pub(crate) fn menu_surface(menu: &Gd<PopupMenu>) -> Option<Gd<Control>> {
    let scroller = branch::all_nodes(&menu.clone().upcast()).find(|node| node.is_class("ScrollContainer"))?;
    let children = scroller.get_children_ex().include_internal(true).done();
    let is_surface = |child: &Gd<Node>| child.get_class() == "Control" || child.is_class("PopupMenuItems");
    children.iter_shared().find(is_surface)?.try_cast().ok()
}

/// The drawn rows that this one is a branch of, the nearest first.
pub(crate) fn rows_above(tree: &Gd<Tree>, row: &Gd<TreeItem>) -> impl Iterator<Item = Gd<TreeItem>> + use<> {
    let hides_root = tree.is_root_hidden();
    let parents = successors(row.get_parent(), |row| row.get_parent());
    parents.filter(move |row| !hides_root || row.get_parent().is_some())
}

/// Those of collapsed branches too.
fn cells(tree: &Gd<Tree>) -> Vec<Widget> {
    let rows = successors(tree.get_root(), |row| row.get_next_in_tree());
    let shown = rows.skip(tree.is_root_hidden().into()).filter(|row| row.is_visible_in_tree());
    let mut cells = Vec::new();
    for row in shown {
        cells.extend((0..tree.get_columns()).map(|column| Widget::TreeCell(tree.clone(), row.clone(), column)));
    }
    cells
}
